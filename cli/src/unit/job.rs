//! One of clang's jobs for a GPU, run with its outputs replaced by ours. The driver alone decides what a flag means.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::driver::{Job, Listing};
use super::source::starts_with;
use super::{Assembler, Link, UNOPTIMISED, Unit, WithPlugin, outputs};
use crate::assembly::Gpu;
use crate::process::{self, Place, joined};
use crate::toolchain::{Plugin, Toolchain};

const HOST_IR: &str = "-fopenmp-host-ir-file-path";

pub struct Recipe {
    /// Without outputs and without the plugin.
    pub job: Job,
    pub place: Place,
    pub plugin: Plugin,
    /// The job that makes the host's IR, which OpenMP's device compile reads.
    host: Option<Vec<OsString>>,
}

/// One unit for each GPU that the jobs compile for.
pub fn units(file: &Path, listing: Listing, place: &Place, toolchain: &Toolchain) -> Result<Vec<Unit>> {
    listing.outcome?;
    let (jobs, mut units, mut written) = (listing.jobs, Vec::new(), Vec::new());
    for (job, gpu) in jobs.iter().filter_map(|job| Some((job, job.gpu()?))) {
        // Where the driver splits a compile into steps, the first has all the flags, and we take it to the end.
        let continues = job.0.last().is_some_and(|input| written.iter().any(|output| input == output));
        written.extend(job.value("-o"));
        if continues {
            continue;
        }
        let arch = job.value("-target-cpu").context("no GPU processor is named; choose one with --arch")?;
        let maker = |ir| jobs.iter().find(|other| other.value("-o") == Some(ir));
        let host = job.value(HOST_IR).map(|ir| maker(ir).context("no job of the command makes the host's IR"));
        let host = host.transpose()?.map(|host| outputs::remove_from_job(&host.0, &place.directory)).transpose()?;
        let relocatable = job.has("-fgpu-rdc") || host.is_some();
        let link = match gpu {
            _ if job.last("-flto").is_some() => Link::Bitcode,
            _ if !relocatable => Link::None,
            Gpu::Amdgpu => Link::Bitcode,
            Gpu::Nvptx => Link::MachineCode,
        };
        let plugin = toolchain.plugin_for(job.program())?;
        let (words, own) = without_plugin(&outputs::remove_from_job(&job.0, &place.directory)?, plugin.llvm);
        let host = host.map(|host| without_plugin(&host, plugin.llvm).0);
        let recipe = super::Recipe::Clang(Recipe { job: Job(words), place: place.clone(), plugin, host });
        // Without -O, clang optimises OpenCL and nothing else.
        let is_opencl = job.value("-x").is_some_and(|name| name.starts_with("cl"));
        let optimised = job.last("-O").map_or(is_opencl, |level| level != "-O0");
        let mut unit = Unit::new(file, gpu, arch, recipe);
        unit.notes.extend((!optimised).then(|| UNOPTIMISED.to_owned()));
        units.push(Unit {
            link,
            relocatable,
            assembler: assembler(&jobs, arch, place).unwrap_or(unit.assembler),
            options: own.options,
            decisions: own.decisions.map(|path| place.directory.join(path)),
            ..unit
        });
    }
    Ok(units)
}

/// The driver's job for `ptxas`, without its files.
fn assembler(jobs: &[Job], arch: &str, place: &Place) -> Option<Assembler> {
    let job = jobs.iter().find(|job| job.value("--gpu-name") == Some(arch))?;
    let at = job.0.iter().position(|word| word == "--output-file")?;
    let flags = job.0[1..at].iter().chain(job.0.get(at + 3..)?).filter(|flag| *flag != "-c");
    let program = Some(place.directory.join(job.program())).filter(|program| program.is_file());
    Some(Assembler { program, arch: arch.to_owned(), flags: flags.cloned().collect() })
}

/// What the build itself tells the plugin.
#[derive(Default)]
struct Own {
    options: String,
    decisions: Option<PathBuf>,
}

fn without_plugin(job: &[OsString], llvm: u32) -> (Vec<OsString>, Own) {
    let is_ours = |path: &[u8]| {
        Path::new(OsStr::from_bytes(path)).file_name().is_some_and(|name| starts_with(name, "libspacefold"))
    };
    let (mut kept, mut own) = (Vec::new(), Own::default());
    let mut job = job.iter().peekable();
    while let Some(flag) = job.next() {
        let next = job.peek().map_or(OsStr::new(""), |next| next.as_os_str());
        let option = |name| next.to_str()?.trim_start_matches('-').strip_prefix(name).filter(|_| flag == "-mllvm");
        if let Some(list) = option("spacefold-options=") {
            own.options += &format!(",{list}");
        } else if let Some(path) = option("spacefold-decisions-file=") {
            own.decisions = Some(path.into());
        } else if !(flag == HOST_IR || flag == "-plugin-arg-spacefold" || (flag == "-load" && is_ours(next.as_bytes())))
        {
            if flag == "+ptx42" {
                // With no toolkit clang asks for this version, which is too old for most processors.
                kept.push(if llvm < 21 { "+ptx85" } else { "+ptx88" }.into());
            } else if !flag.as_bytes().strip_prefix(b"-fpass-plugin=").is_some_and(is_ours) {
                kept.push(flag.clone());
            }
            continue;
        }
        job.next();
    }
    (kept, own)
}

impl Recipe {
    /// `output` is a name in a directory of our own.
    fn command(&self, job: &[OsString], output: &Path) -> Command {
        let mut clang = self.place.command(&job[0]);
        clang
            .args(&job[1..])
            .arg("-o")
            .arg(output)
            .arg(joined("-fmodules-cache-path=", output.with_extension("modules")));
        clang
    }

    pub fn compile(&self, link: Link, output: &Path, with: Option<&WithPlugin>) -> Result<()> {
        let mut clang = self.command(&self.job.0, output);
        if let Some(host) = &self.host {
            let ir = output.with_extension("host.bc");
            process::run(self.command(host, &ir).arg("-emit-llvm-bc"))?;
            clang.arg(HOST_IR).arg(ir);
        }
        clang.arg(if link == Link::Bitcode { "-emit-llvm-bc" } else { "-S" });
        clang.args(self.job.last("-flto").map(|_| "-flto=full"));
        if let Some(with) = with {
            clang.arg(self.plugin.clang_flag()).arg("-load").arg(&self.plugin.path);
            clang.arg("-mllvm").arg(with.decisions_flag()).env("SPACEFOLD_OPTIONS", &with.options);
            // A record makes clang track source lines, even without -g.
            clang.args(["-opt-record-passes", "^spacefold", "-opt-record-file"]).arg(with.remarks);
        }
        process::run(&mut clang).map(drop)
    }

    /// All that decides the code, with as few of this machine's paths as may be.
    pub fn inputs(&self, scratch: &Path) -> Result<Vec<u8>> {
        let output = scratch.join("preprocessed");
        process::run(self.command(&self.job.0, &output).args(["-E", "-P"]))?;
        let flags = self.job.0.iter().filter(|flag| !flag.as_bytes().contains(&b'/') && !starts_with(flag, "-cuid="));
        let mut inputs = std::fs::read(output)?;
        flags.for_each(|flag| inputs.extend(flag.as_bytes().iter().chain(b"\0")));
        Ok(inputs)
    }
}
