//! nvcc's commands, read as `spacefold launch` reads them, and nvcc's own code for a unit.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::driver::{self, Job};
use super::{Assembler, Link, Recipe, Setting, Unit, job};
use crate::assembly::Gpu;
use crate::nvcc::{self, Compile, Device, Translation};
use crate::process::{self, Place};

/// One unit for each virtual architecture.
pub fn units(file: &Path, nvcc: &Path, arguments: &[OsString], place: &Place, setting: &Setting) -> Result<Vec<Unit>> {
    let scratch = tempfile::tempdir_in(setting.scratch)?.keep();
    let Some(compile) = Compile::of(nvcc, arguments, place, &scratch)? else { return Ok(Vec::new()) };
    let clang = setting.toolchain.clang()?;
    let plugin = setting.toolchain.plugin_for(&clang)?;
    let translation = Translation::of(&compile, plugin.llvm).and_then(|translation| {
        // The launcher would leave the file to nvcc if either half failed.
        let list = scratch.join("headers.d");
        for arguments in [&translation.host, &translation.devices[0]] {
            process::run(place.command(&clang).args(arguments).args(["-fsyntax-only", "-MD", "-MF"]).arg(&list))?;
        }
        nvcc::check_sources(&compile, &nvcc::Dependencies::read([&list])?)?;
        Ok(translation)
    });
    let unit = |(index, device): (usize, &Device)| {
        let unit = match &translation {
            Ok(translation) => {
                let arguments: Vec<_> =
                    translation.devices[index].iter().chain([&"-S".into()]).map(Into::into).collect();
                let listing = driver::list(&clang, &arguments, place)?;
                job::units(file, listing, place, setting.toolchain)?.pop().context("clang lists no job for the GPU")?
            }
            Err(error) => {
                let mut unit = Unit::new(file, Gpu::Nvptx, &device.arch, Recipe::Nvcc);
                unit.leave_to_nvcc(&process::first_error(error));
                unit
            }
        };
        let (arch, flags) = device.assembler_flags();
        Ok(Unit {
            link: if compile.relocatable { Link::MachineCode } else { Link::None },
            relocatable: compile.relocatable,
            assembler: Assembler { program: compile.place.find("ptxas".as_ref()), arch, flags },
            options: nvcc::options(),
            nvcc: Some(compile.ptx(device)),
            ..unit
        })
    };
    compile.devices.iter().enumerate().map(unit).collect()
}

/// What nvcc makes of a unit that clang compiles.
pub fn reference(unit: &Unit, nvcc: &Path, scratch: &Path) -> Result<String> {
    let Recipe::Clang(job::Recipe { job, place, .. }) = &unit.recipe else { bail!("nvcc does not compile IR") };
    let mut arguments: Vec<OsString> =
        ["-x", "cu", "-c", "-w", "--expt-relaxed-constexpr", "--extended-lambda"].map(Into::into).into();
    arguments.push(format!("-arch={}", unit.arch).into());
    arguments.extend(preprocessor_flags(job));
    let meanings = [
        (unit.relocatable, "-rdc=true"),
        (job.has("-ffast-math") || job.has("-fgpu-approx-transcendentals"), "--use_fast_math"),
        (job.last("-fdenormal-fp-math-f32=preserve-sign").is_some(), "-ftz=true"),
        (job.has("-ffp-contract=off"), "-fmad=false"),
    ];
    arguments.extend(meanings.into_iter().filter(|meaning| meaning.0).map(|meaning| meaning.1.into()));
    arguments.extend(job.last("-std=").map(|standard| standard.replace("gnu", "c").into()));
    arguments.push(unit.path.clone().into());
    let compile = Compile::of(nvcc, &arguments, place, scratch)?.context("nvcc does not compile it for a GPU")?;
    compile.ptx(&compile.devices[0]).make()
}

/// The user's, without what stands for the toolkit's headers.
fn preprocessor_flags(job: &Job) -> Vec<OsString> {
    let is_clang_s = |value: &Path| {
        value.ends_with("__clang_cuda_runtime_wrapper.h")
            || value.ends_with(super::source::STAND_IN_NAME)
            || value.join(super::source::STAND_IN_NAME).exists()
    };
    let pairs =
        job.0.windows(2).filter(|pair| ["-D", "-U", "-I", "-isystem", "-include"].iter().any(|it| pair[0] == *it));
    let pairs = pairs.filter(|pair| !is_clang_s(pair[1].as_ref()));
    pairs.flat_map(|pair| [pair[0].clone(), pair[1].to_string_lossy().replace(',', "\\,").into()]).collect()
}
