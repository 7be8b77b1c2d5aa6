//! Clang's arguments for nvcc's steps. A flag that is not listed here is refused, and never dropped.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

use super::{Compile, Device, Step};
use crate::process;

/// The starts of macros by which nvcc names itself, or which clang defines. The others keep their values.
const NVCC_MACROS: [&str; 7] = [
    "__NVCC",
    "__NV_LEGACY_LAUNCH",
    "__CUDACC__",
    "__CUDA_ARCH__",
    "__CUDA_ARCH_FEAT_",
    "__CUDACC_DEVICE_ATOMIC_BUILTINS__",
    "CUDA_DOUBLE_MATH_FUNCTIONS",
];
/// The host compiler's flags that take a value, joined or not.
const WITH_VALUE: [&str; 9] =
    ["-D", "-U", "-I", "-isystem", "-include", "-iquote", "-idirafter", "-imacros", "--sysroot"];
/// The starts of its flags that decide what the source means, and so are for the device too. `-fno-X` counts as `-fX`.
const OF_LANGUAGE: [&str; 13] = [
    "-std=",
    "-pthread",
    "-fexceptions",
    "-frtti",
    "-fopenmp",
    "-fsigned-char",
    "-funsigned-char",
    "-ftemplate-",
    "-fconstexpr-depth",
    "-ffile-prefix-map=",
    "-fmacro-prefix-map=",
    "-fstrict-aliasing",
    "-fwrapv",
];
/// The starts of those that only change the host's code or the messages.
const OF_HOST: [&str; 29] = [
    "-O",
    "-g",
    "-m",
    "-W",
    "-w",
    "-pedantic",
    "-pipe",
    "-fPIC",
    "-fPIE",
    "-fpic",
    "-fpie",
    "-fplt",
    "-fvisibility",
    "-fstack-protector",
    "-fstack-clash-protection",
    "-fcf-protection",
    "-fomit-frame-pointer",
    "-ffunction-sections",
    "-fdata-sections",
    "-fdebug-prefix-map=",
    "-fdiagnostics-",
    "-fmessage-length=",
    "-funroll-loops",
    "-ftree-vectorize",
    "-fsemantic-interposition",
    "-ffast-math",
    "-ffinite-math-only",
    "-fmath-errno",
    "-ftrapping-math",
];
/// `cicc`'s flags that name its files, tune its messages, or repeat what another step is told: with a value, and without.
const SPENT_WITH_VALUE: [&str; 13] = [
    "-o",
    "-arch",
    "-maxreg",
    "--orig_src_file_name",
    "--orig_src_path_name",
    "--include_file_name",
    "--module_id_file_name",
    "--gen_c_file_name",
    "--stub_file_name",
    "--gen_device_file_name",
    "--diag_suppress",
    "--diag_warn",
    "--diag_error",
];
const SPENT: [&str; 23] = [
    "--pending_instantiations=",
    "--context_limit=",
    "--unicode_source_kind=UTF-8",
    "--c++",
    "--gnu_version=",
    "--clang",
    "--diag_",
    "--display_error_number",
    "--promote_warnings",
    "--allow_managed",
    "--gen_module_id_file",
    "--device-c",
    "--no-version-ident",
    "--unsigned_chars",
    // Clang always allows what these two do.
    "--extended-lambda",
    "--relaxed_constexpr",
    "-m64",
    "-tused",
    "-w",
    "-ftz=0",
    "-prec_div=1",
    "-extra-device-vectorization",
    "--gen_div_approx_ftz",
];
/// The functions that `--use_fast_math` replaces, beside those that `-fgpu-approx-transcendentals` does.
const FAST_FUNCTIONS: [&str; 5] = ["expf", "exp10f", "log10f", "powf", "tanf"];
/// The first LLVM in which the device library can be told to round square roots.
const REFLECTS_OPTIONS: u32 = 21;

/// Each list names the source, and lacks only an action and an output.
pub struct Translation {
    pub host: Vec<String>,
    /// In the order of the command's devices.
    pub devices: Vec<Vec<String>>,
}

impl Translation {
    pub fn of(compile: &Compile, llvm: u32) -> Result<Self> {
        let common = common_flags(compile)?;
        let finish = |flags: Vec<String>| [&common[..], &flags, &["-xcuda".into(), compile.source.clone()]].concat();
        let mut host = host_flags(compile, &compile.host, true)?;
        host.extend(["--offload-host-only".into(), format!("--offload-arch={}", compile.devices[0].arch)]);
        let device = |device: &Device| {
            // nvcc's -O is for the host, and the host's half gives the warnings.
            let own =
                ["--offload-device-only", "-O3", "-w", &format!("--offload-arch={}", device.arch)].map(String::from);
            Ok(finish(
                [host_flags(compile, &device.preprocess, false)?, device_flags(device, llvm)?, own.into()].concat(),
            ))
        };
        Ok(Self { devices: compile.devices.iter().map(device).collect::<Result<_>>()?, host: finish(host) })
    }
}

fn common_flags(compile: &Compile) -> Result<Vec<String>> {
    let mut flags = Vec::from(
        ["--no-offload-new-driver", "-Wno-unknown-cuda-version", "-Wno-unknown-warning-option", "-Qunused-arguments"]
            .map(String::from),
    );
    // GCC has no such warning, so code for it can have thousands.
    flags.push("-Wno-inconsistent-missing-override".to_owned());
    flags.extend(toolkit(compile).map(|root| format!("--cuda-path={}", root.display())));
    flags.extend(compile.relocatable.then(|| "-fgpu-rdc".to_owned()));
    // Both halves must give a static kernel one name, and no other object the same.
    flags.push(format!("-cuid={:016x}", xxh3_64(format!("{}\0{}", compile.source, compile.object).as_bytes())));
    // The C++ library is that of nvcc's host compiler.
    let library = process::run(compile.place.command(&compile.host.0[0]).arg("-print-libgcc-file-name"))?.stdout;
    if let Some(gcc) = Path::new(library.trim()).parent().filter(|directory| directory.join("crtbegin.o").exists()) {
        flags.push(format!("--gcc-install-dir={}", gcc.display()));
        // For omp.h, which clang may lack.
        flags.extend(compile.host.has("-fopenmp").then(|| format!("-idirafter{}", gcc.join("include").display())));
    }
    Ok(flags)
}

/// The directory that has nvcc's headers and device library, where clang expects them.
pub(super) fn toolkit(compile: &Compile) -> Option<PathBuf> {
    let variable = |name| compile.place.variable(name).map(|path| compile.place.directory.join(path));
    let roots = [variable("_HERE_").map(|bin| bin.join("..")), variable("TOP")].into_iter().flatten();
    let mut whole =
        roots.filter(|root| ["bin", "include/cuda.h", "nvvm/libdevice"].iter().all(|it| root.join(it).exists()));
    whole.next()?.canonicalize().ok()
}

fn host_flags(compile: &Compile, step: &Step, is_for_host: bool) -> Result<Vec<String>> {
    let own_headers = shlex::split(compile.place.variable("INCLUDES").unwrap_or_default()).unwrap_or_default();
    let (mut flags, mut words) = (Vec::new(), step.0[1..].iter().map(String::as_str));
    while let Some(word) = words.next() {
        let starts = |list: &[&str]| list.iter().any(|start| word.replacen("-fno-", "-f", 1).starts_with(start));
        if word == "-o" || word == "-x" {
            words.next();
        } else if let Some(flag) = WITH_VALUE.into_iter().find(|flag| word.starts_with(flag)) {
            let value = if word == flag {
                words.next().unwrap_or_default()
            } else {
                word[flag.len()..].trim_start_matches('=')
            };
            match flag {
                "-D" if NVCC_MACROS.iter().any(|name| value.starts_with(name)) => {}
                // Clang's list has only the architecture at hand.
                "-D" if value.starts_with("__CUDA_ARCH_LIST__") => flags.extend(["-U__CUDA_ARCH_LIST__", flag, value]),
                "-include" if value == "cuda_runtime.h" => {}
                "-I" if own_headers.iter().any(|own| own == word) => flags.extend(["-isystem", value]),
                _ => flags.extend([flag, value]),
            }
        } else if starts(&OF_LANGUAGE) {
            flags.push(word);
        } else if starts(&OF_HOST) && !word.starts_with("-Wp,") {
            flags.extend(is_for_host.then_some(word));
        } else {
            ensure!(word == "-E" || word == compile.source, "the host compiler's flag {word} has no translation");
        }
    }
    Ok(flags.into_iter().map(String::from).collect())
}

fn device_flags(device: &Device, llvm: u32) -> Result<Vec<String>> {
    let (mut flags, mut words) = (Vec::new(), device.cicc.0[1..].iter().map(String::as_str));
    while let Some(word) = words.next() {
        let translated: &[&str] = match word {
            "-ftz=1" => &["-fgpu-flush-denormals-to-zero"],
            "-fmad=1" => &["-ffp-contract=fast"],
            "-fmad=0" => &["-ffp-contract=off"],
            "-prec_div=0" if device.cicc.has("--gen_div_approx_ftz") => &["-mllvm", "-nvptx-prec-divf32=0"],
            "-prec_div=0" => &["-mllvm", "-nvptx-prec-divf32=1"],
            "-prec_sqrt=0" => &["-mllvm", "-nvptx-prec-sqrtf32=0"],
            // By itself clang takes the approximate root.
            "-prec_sqrt=1" if llvm >= REFLECTS_OPTIONS => &["-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"],
            "-prec_sqrt=1" => &["-D__nv_sqrtf=__nv_fsqrt_rn"],
            "-generate-line-info" => &["-gline-directives-only"],
            // Clang's -ffast-math would also reassociate, and assume that there are no infinities.
            "-fast-math" => {
                flags.extend(FAST_FUNCTIONS.map(|name| format!("-D__nv_{name}=__nv_fast_{name}")));
                &["-fgpu-approx-transcendentals"]
            }
            _ if SPENT_WITH_VALUE.contains(&word) => words.next().map_or(&[], |_| &[]),
            _ if SPENT.iter().any(|start| word.starts_with(start)) || device.preprocess.value("-o") == Some(word) => {
                &[]
            }
            "--debug_mode" | "-g" => bail!("-G has no translation"),
            _ => bail!("nvcc's device flag {word} has no translation"),
        };
        flags.extend(translated.iter().map(|flag| flag.to_string()));
    }
    Ok(flags)
}
