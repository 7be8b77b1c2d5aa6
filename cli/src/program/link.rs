//! The steps after the compiler: the optimising link of bitcode, `ptxas` and `nvlink`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::Program;
use crate::assembly::{Gpu, Logs};
use crate::process::{self, joined};
use crate::toolchain::llvm_tool;
use crate::unit::WithPlugin;

impl Program {
    fn tool(&self, name: &str) -> Result<Command> {
        let (job, plugin) = self.units[0].job().context("only clang's bitcode is linked")?;
        Ok(Command::new(llvm_tool(job.program(), name, plugin.llvm)?))
    }

    /// Runs the linker that clang would, up to its assembly.
    pub(super) fn link_bitcode(&self, files: &[PathBuf], with: Option<&WithPlugin>) -> Result<PathBuf> {
        let unit = &self.units[0];
        let (job, plugin) = unit.job().context("only clang's bitcode is linked")?;
        let output = files[0].with_file_name("linked.s");
        let (mut linker, written) = match unit.gpu {
            Gpu::Amdgpu => (self.tool("ld.lld")?, output.with_extension("s.lto.s")),
            Gpu::Nvptx => (self.tool("clang-nvlink-wrapper")?, output.clone()),
        };
        match unit.gpu {
            Gpu::Amdgpu => {
                linker.args(["-m", "elf64_amdgpu", "-shared", "--plugin-opt=-amdgpu-internalize-symbols"]);
                linker.arg(format!("--plugin-opt=mcpu={}", unit.arch))
            }
            Gpu::Nvptx => linker.args(["-arch", &unit.arch]),
        };
        let level = match job.last("-O") {
            Some("-O1" | "-Og") => 1,
            Some("-O3" | "-O4" | "-Ofast") => 3,
            Some("-O0") | None => 0,
            Some(_) => 2,
        };
        linker
            .arg(format!("--plugin-opt=O{level}"))
            .args((unit.gpu == Gpu::Amdgpu).then(|| format!("--lto-CGO{level}")));
        linker.args(job.values("-target-feature").map(|feature| joined("--plugin-opt=-mattr=", feature)));
        linker.args(job.values("-mllvm").map(|option| joined("--plugin-opt=", option)));
        if let Some(with) = with {
            linker.args(plugin.linker_flags(unit.gpu, "")).env("SPACEFOLD_OPTIONS", &with.options);
            let (file, passes) = match unit.gpu {
                Gpu::Amdgpu => ("opt-remarks-filename", "opt-remarks-passes"),
                Gpu::Nvptx if plugin.llvm == 19 => ("-pass-remarks-output", "-pass-remarks-filter"),
                Gpu::Nvptx => ("opt-remarks-filename", "opt-remarks-filter"),
            };
            linker
                .arg(joined(&format!("--plugin-opt={file}="), with.remarks))
                .arg(format!("--plugin-opt={passes}=^spacefold"));
        }
        process::run(linker.args(files).args(self.openmp_runtime()).args(["--lto-emit-asm", "-o"]).arg(&output))?;
        Ok(written)
    }

    /// The device runtime, where clang leaves it to the link and has one.
    fn openmp_runtime(&self) -> Option<PathBuf> {
        let unit = &self.units[0];
        let (job, _) = unit.job().filter(|(job, _)| job.has("-fopenmp-is-target-device"))?;
        let lib = job.program().canonicalize().ok()?.parent()?.with_file_name("lib");
        let vendor = if unit.gpu == Gpu::Amdgpu { "amdgpu" } else { "nvptx" };
        let names =
            [format!("{}/libompdevice.a", unit.gpu.triple()), format!("libomptarget-{vendor}-{}.bc", unit.arch)];
        let more = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
        let directories = std::env::split_paths(&more).chain([lib]);
        directories
            .flat_map(|directory| names.clone().map(|name| directory.join(name)))
            .find(|runtime| runtime.exists())
    }

    /// The symbols that a file of bitcode defines.
    pub(super) fn definitions(&self, bitcode: &Path) -> Result<String> {
        Ok(process::run(self.tool("llvm-nm")?.args(["--defined-only", "--format=just-symbols"]).arg(bitcode))?.stdout)
    }

    /// Assembles each file of PTX, and links them if they are relocatable. The failure of that link goes to `notes`.
    pub(super) fn assemble(&self, ptxas: &Path, files: &[PathBuf], notes: &mut Vec<String>) -> Result<Logs<'_>> {
        let is_relocatable = self.units[0].relocatable;
        let log = |command: &mut Command| Ok(String::from_utf8_lossy(&process::run(command)?.stderr).into_owned());
        let assemble = |(file, unit): (&PathBuf, &std::sync::Arc<crate::unit::Unit>)| {
            let mut command = Command::new(ptxas);
            command.args(&unit.assembler.flags).arg("--verbose").args(is_relocatable.then_some("--compile-only"));
            log(command.arg(file).arg("--output-file").arg(file.with_extension("cubin")))
        };
        let logs = files.par_iter().zip(&self.units).map(assemble).collect::<Result<_>>()?;
        let arch = &self.units[0].assembler.arch;
        let link = || {
            let bin = ptxas.canonicalize()?.with_file_name("");
            let mut nvlink = Command::new(bin.join("nvlink"));
            nvlink.args(["--verbose", "--arch", arch]).args(files.iter().map(|file| file.with_extension("cubin")));
            let runtimes =
                ["../lib64", "../lib", "../lib/x86_64-linux-gnu"].map(|lib| bin.join(lib).join("libcudadevrt.a"));
            nvlink.args(runtimes.iter().find(|runtime| runtime.exists()));
            log(nvlink.arg("--output-file").arg(files[0].with_file_name("whole.cubin")))
        };
        let complain = |error| notes.push(format!("registers are unknown, because {}", process::first_error(&error)));
        let nvlink = is_relocatable.then(link).and_then(|linked| linked.map_err(complain).ok());
        Ok(Logs { arch, ptxas: logs, is_relocatable, nvlink })
    }
}
