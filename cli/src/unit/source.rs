//! Source code, compiled by clang.
//!
//! `clang -###` lists the jobs of a command without running any. Each job for a GPU becomes a unit, so the driver
//! alone decides what a flag means. The job is then run with its outputs replaced by ours.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Setting, UNOPTIMISED, Unit, extension, outputs};
use crate::assembly::Gpu;
use crate::process;
use crate::toolchain::{Plugin, Toolchain};

const STAND_IN: &str = include_str!("stand_in.h");
const STAND_IN_NOTE: &str = "no toolkit was found, so a stand-in replaces its headers; name one with \
                             `-- --cuda-path=DIR` or `-- --rocm-path=DIR`";
const RELOCATABLE_NOTE: &str = "relocatable device code is measured one file at a time; the device link can do better";

pub struct Recipe {
    clang: PathBuf,
    directory: PathBuf,
    /// From `-cc1` on, without outputs and without the plugin.
    arguments: Vec<OsString>,
    /// The plugin's options in the original command.
    options: String,
    plugin: Plugin,
}

/// The units of a single file, for which we choose what the user's flags leave open.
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
    if let Some(gpu) = vendor {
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

    let name = file.display().to_string();
    let plan = |arguments: &[OsString]| of_command(&name, &clang, arguments, Path::new("."), setting.toolchain);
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
    let header = directory.join("stand_in.h");
    fs::write(&header, STAND_IN)?;
    Ok(["-nogpuinc".into(), "-isystem".into(), directory.into(), "-include".into(), header.into()])
}

/// The units of one compiler command: one for each GPU that it compiles for.
pub fn of_command(
    file: &str,
    compiler: &Path,
    arguments: &[OsString],
    directory: &Path,
    toolchain: &Toolchain,
) -> Result<Vec<Unit>> {
    let mut driver = Command::new(compiler);
    driver.args(["-###", "-w"]).args(arguments).env("CCC_OVERRIDE_OPTIONS", outputs::driver_edits());
    let listing = process::run(driver.current_dir(directory))?;
    let jobs = listing.stderr.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b" \""));
    let jobs: Vec<Vec<OsString>> =
        jobs.filter_map(shlex::bytes::split).map(|job| job.into_iter().map(OsString::from_vec).collect()).collect();
    let mut programs = jobs.iter().map(|job| directory.join(&job[0]));
    let ptxas = programs.find(|program| program.ends_with("ptxas") && program.is_file());

    let (mut units, mut written) = (Vec::new(), Vec::new());
    for job in jobs.iter().filter(|job| job.get(1).is_some_and(|mode| mode == "-cc1")) {
        let value = |flag: &str| job.windows(2).rev().find(|pair| pair[0] == flag).and_then(|pair| pair[1].to_str());
        let Some(gpu) = value("-triple").and_then(Gpu::of_triple) else { continue };
        // Where the driver splits a compile into steps, the first has all the flags, and we take it to the end.
        let continues = job.last().is_some_and(|input| written.iter().any(|output| input == output));
        written.extend(value("-o"));
        if continues {
            continue;
        }
        ensure!(
            value("-fopenmp-host-ir-file-path").is_none(),
            "OpenMP offload code is measured as IR; compile with -save-temps and give the device's .bc file"
        );
        let clang = PathBuf::from(&job[0]);
        let plugin = toolchain.plugin_for(&clang)?;
        let relocatable = job.iter().any(|flag| flag == "-fgpu-rdc");
        let level = job.iter().rev().find(|flag| starts_with(flag, "-O"));
        // Without -O, clang optimises OpenCL and nothing else.
        let optimised = level.map_or(value("-x").is_some_and(|name| name.starts_with("cl")), |level| level != "-O0");
        let notes = [(!optimised, UNOPTIMISED), (relocatable, RELOCATABLE_NOTE)];
        units.push(Unit {
            file: file.to_owned(),
            gpu,
            arch: value("-target-cpu").context("no GPU processor is named; choose one with --arch")?.to_owned(),
            relocatable,
            ptxas: ptxas.clone(),
            notes: notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect(),
            recipe: super::Recipe::Source(Recipe::new(
                clang,
                &outputs::remove_from_job(&job[1..], directory)?,
                directory,
                plugin,
            )),
        });
    }
    Ok(units)
}

impl Recipe {
    fn new(clang: PathBuf, job: &[OsString], directory: &Path, plugin: Plugin) -> Self {
        let is_ours = |path: &[u8]| {
            Path::new(OsStr::from_bytes(path)).file_name().is_some_and(|name| starts_with(name, "libspacefold"))
        };
        let (mut arguments, mut options) = (Vec::new(), String::new());
        let mut job = job.iter().peekable();
        while let Some(flag) = job.next() {
            let next = job.peek().map_or(OsStr::new(""), |next| next.as_os_str());
            let our_options =
                next.to_str().and_then(|next| next.trim_start_matches('-').strip_prefix("spacefold-options="));
            if let Some(list) = our_options.filter(|_| flag == "-mllvm") {
                options = list.to_owned();
                job.next();
            } else if flag == "-load" && is_ours(next.as_bytes()) {
                job.next();
            } else if flag == "+ptx42" {
                // With no toolkit clang asks for this version, which is too old for most processors.
                arguments.push(if plugin.llvm < 21 { "+ptx85" } else { "+ptx88" }.into());
            } else if !flag.as_bytes().strip_prefix(b"-fpass-plugin=").is_some_and(is_ours) {
                arguments.push(flag.clone());
            }
        }
        Self { clang, directory: directory.to_owned(), arguments, options, plugin }
    }

    pub fn compile(&self, toolchain: &Toolchain, output: &Path, remarks: Option<&Path>) -> Result<()> {
        let mut clang = Command::new(&self.clang);
        clang.current_dir(&self.directory).args(&self.arguments).args(["-S", "-o"]).arg(output);
        let mut module_cache = OsString::from("-fmodules-cache-path=");
        module_cache.push(output.with_extension("modules"));
        clang.arg(module_cache);
        if let Some(remarks) = remarks {
            clang.arg(self.plugin.clang_flag()).env("SPACEFOLD_OPTIONS", toolchain.options(&self.options));
            // A record makes clang track source lines, even without -g.
            clang.args(["-opt-record-passes", "^spacefold", "-opt-record-file"]).arg(remarks);
        }
        process::run(&mut clang).map(drop)
    }
}

pub fn starts_with(word: &OsStr, start: &str) -> bool {
    word.as_bytes().starts_with(start.as_bytes())
}
