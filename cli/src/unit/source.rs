//! A source file that was named on the command line, for which we choose what the user's flags leave open.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Setting, Unit, driver, extension, job};
use crate::assembly::Gpu;
use crate::process::Place;

pub const STAND_IN_NAME: &str = "spacefold_stand_in.h";
const STAND_IN: &str = include_str!("stand_in.h");
const STAND_IN_NOTE: &str = "no toolkit was found, so a stand-in replaces its headers; name one with \
                             `-- --cuda-path=DIR` or `-- --rocm-path=DIR`";

pub fn of_file(file: &Path, setting: &Setting) -> Result<Vec<Unit>> {
    let clang = setting.toolchain.clang()?;
    setting.toolchain.plugin_for(&clang)?;
    let has = |starts: &[&str]| setting.flags.iter().any(|flag| starts.iter().any(|start| starts_with(flag, start)));
    let mut language = language(file, setting.flags);
    // Code for both vendors is kept in .cu files, which hipcc also takes for HIP.
    let offload_arch = setting.flags.iter().find_map(|flag| flag.to_str()?.strip_prefix("--offload-arch="));
    if language == "cuda" && !has(&["-x"]) && setting.arch.or(offload_arch).and_then(Gpu::of_arch) == Some(Gpu::Amdgpu)
    {
        language = "hip".to_owned();
    }
    let vendor = match language.as_str() {
        "cuda" => Some(Gpu::Nvptx),
        "hip" => Some(Gpu::Amdgpu),
        _ => None,
    };

    let mut arguments = vec!["-O3".to_owned()];
    if vendor.is_none() && has(&["-fopenmp"]) && !has(&["-target", "--target"]) {
        // As `spacefold flags --openmp` builds it.
        arguments.push("-foffload-lto".to_owned());
        arguments.extend(setting.arch.map(|arch| format!("--offload-arch={arch}")));
    } else if let Some(gpu) = vendor {
        if setting.arch.is_some() || !has(&["--offload-arch", "--cuda-gpu-arch"]) {
            arguments.push(format!("--offload-arch={}", setting.arch.unwrap_or(gpu.default_arch())));
        }
    } else if has(&["-target", "--target"]) {
        arguments.extend(setting.arch.map(|arch| format!("-march={arch}")));
    } else if ["cl", "clcpp"].contains(&language.as_str()) {
        let arch = setting.arch.unwrap_or(Gpu::Amdgpu.default_arch());
        arguments.push(match Gpu::of_arch(arch) {
            Some(Gpu::Nvptx) => format!("-march={arch}"),
            _ => format!("-mcpu={arch}"),
        });
        arguments.push(format!("--target={}", Gpu::of_arch(arch).unwrap_or(Gpu::Amdgpu).triple()));
        // Earlier versions have no generic address space.
        arguments.extend((language == "cl").then(|| "-cl-std=CL2.0".to_owned()));
    }
    if ["cuda", "hip", "cl", "clcpp"].contains(&language.as_str()) {
        arguments.push(format!("-x{language}"));
    }
    let mut arguments: Vec<OsString> = arguments.into_iter().map(OsString::from).collect();
    arguments.extend(setting.flags.iter().cloned().chain(["-c".into(), file.into()]));

    let here = Place::here();
    let plan =
        |arguments: &[OsString]| job::units(file, driver::list(&clang, arguments, &here)?, &here, setting.toolchain);
    let units = match plan(&arguments) {
        // The driver names these flags when it misses a toolkit, and only then.
        Err(error)
            if ["'-nocuda", "'-nogpu"].iter().any(|flag| error.to_string().contains(flag))
                && !has(&["--cuda-path", "--rocm-path"]) =>
        {
            arguments.push("-nogpulib".into());
            let stand_in = vendor.is_some() && !has(&["-nogpuinc", "-nocudainc", "--no-offload-inc"]);
            if stand_in {
                arguments.splice(0..0, stand_in_flags(setting.scratch)?);
            }
            let mut units = plan(&arguments)?;
            let note = if stand_in {
                STAND_IN_NOTE
            } else {
                "no device library was found, so its functions count as unknown code"
            };
            units.iter_mut().for_each(|unit| unit.notes.push(note.to_owned()));
            units
        }
        planned => planned?,
    };
    ensure!(
        !units.is_empty(),
        "this is not compiled for a GPU; give a .cu, .hip, .cl, .ll or .bc file, or name the language, as in `-- -x hip`"
    );
    Ok(units)
}

/// The value of the last `-x`, or else the language that the file's name implies.
pub fn language(file: &Path, flags: &[OsString]) -> String {
    let named = flags.iter().enumerate().rev().find_map(|(index, flag)| match flag.to_str()?.strip_prefix("-x")? {
        "" => flags.get(index + 1)?.to_str(),
        joined => Some(joined),
    });
    match named.map_or_else(|| extension(file), str::to_owned) {
        name if name == "cu" || name == "cuh" => "cuda".to_owned(),
        name => name,
    }
}

fn stand_in_flags(scratch: &Path) -> Result<[OsString; 5]> {
    // Each file gets its own copy, so that none is rewritten while clang reads it.
    let directory = tempfile::tempdir_in(scratch)?.keep();
    fs::create_dir(directory.join("hip"))?;
    for name in ["cuda.h", "cuda_runtime.h", "device_launch_parameters.h", "hip/hip_runtime.h"] {
        fs::write(directory.join(name), "")?;
    }
    let header = directory.join(STAND_IN_NAME);
    fs::write(&header, STAND_IN)?;
    Ok(["-nogpuinc".into(), "-isystem".into(), directory.into(), "-include".into(), header.into()])
}

pub fn starts_with(word: &OsStr, start: &str) -> bool {
    word.as_bytes().starts_with(start.as_bytes())
}
