//! A program is the units that one device link joins, or a single unit. It is built and measured as a whole.

pub mod cmake;
mod link;
pub mod remarks;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use crate::assembly::{self, Gpu, Kernels};
use crate::process;
use crate::toolchain::Toolchain;
use crate::unit::{Link, Unit, WithPlugin};
use remarks::Remark;

/// There is at least one unit, and all are for one processor and one kind of link.
pub struct Program {
    pub units: Vec<Arc<Unit>>,
}

#[derive(Clone, Copy)]
pub enum Build<'a> {
    Stock,
    /// With these decisions, or else the build's own.
    Plugin(Option<&'a Path>),
    /// With this nvcc, or else one that can be found.
    Nvcc(Option<&'a Path>),
}

pub enum Ptxas {
    Never,
    IfFound,
    Chosen(PathBuf),
}

/// What every build uses.
pub struct Tools {
    pub toolchain: Toolchain,
    pub ptxas: Ptxas,
    /// A file with no decisions.
    pub no_decisions: PathBuf,
}

pub struct Built {
    pub kernels: Kernels,
    pub remarks: Vec<Remark>,
    pub notes: Vec<String>,
    /// Why `ptxas` failed. The figures are then those of the PTX.
    pub unassembled: Option<anyhow::Error>,
}

impl Program {
    pub fn ptxas(&self, tools: &Tools) -> Option<PathBuf> {
        match &tools.ptxas {
            _ if self.units[0].gpu != Gpu::Nvptx => None,
            Ptxas::Never => None,
            Ptxas::IfFound => self.units[0].assembler.program.clone().or_else(|| which::which("ptxas").ok()),
            Ptxas::Chosen(path) => Some(path.clone()),
        }
    }

    pub fn build(&self, build: Build, tools: &Tools) -> Result<Built> {
        let scratch = crate::sandbox::subdirectory()?;
        let links_bitcode = self.units[0].link == Link::Bitcode && !matches!(build, Build::Nvcc(_));
        let name = |index| scratch.path().join(format!("{index}.{}", if links_bitcode { "o" } else { "s" }));
        let compiled: Vec<_> = (0..self.units.len()).map(name).collect();
        let remarks = compiled.par_iter().enumerate().map(|(index, output)| self.compile(index, output, build, tools));
        let mut remarks: Vec<_> = remarks.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();

        let mut files = compiled.clone();
        if links_bitcode {
            let record = scratch.path().join("linked.yaml");
            let options = tools.toolchain.options(&self.units[0].options) + ",no-before-link";
            let with = WithPlugin { options, decisions: &tools.no_decisions, remarks: &record };
            files = vec![self.link_bitcode(&compiled, matches!(build, Build::Plugin(_)).then_some(&with))?];
            // The link has the last word on all but the decisions.
            remarks.retain(|remark| remark.pass == "spacefold-decisions");
            remarks.extend(remarks::read(&record, 0)?);
        }

        let mut notes = Vec::new();
        let logs = self.ptxas(tools).map(|ptxas| self.assemble(&ptxas, &files, &mut notes)).transpose();
        let texts = files.iter().map(|file| process::read_text(file)).collect::<Result<Vec<_>>>()?;
        let gpu = self.units[0].gpu;
        let (mut kernels, unassembled) = match logs.and_then(|logs| assembly::read(gpu, &texts, logs.as_ref())) {
            Ok(kernels) => (kernels, None),
            Err(error) => (assembly::read(gpu, &texts, None)?, Some(error)),
        };
        // The first file that defines a kernel has it.
        for (index, bitcode) in compiled.iter().enumerate().rev().filter(|_| links_bitcode && compiled.len() > 1) {
            for symbol in self.definitions(bitcode)?.lines() {
                kernels.get_mut(symbol).into_iter().for_each(|kernel| kernel.file = index);
            }
        }
        Ok(Built { kernels, remarks, notes, unassembled })
    }

    fn compile(&self, index: usize, output: &Path, build: Build, tools: &Tools) -> Result<Vec<Remark>> {
        let (unit, record) = (&self.units[index], output.with_extension("yaml"));
        match build {
            Build::Stock => unit.compile(output, None)?,
            Build::Nvcc(nvcc) => unit.compile_with_nvcc(nvcc, output)?,
            Build::Plugin(decisions) => {
                let decisions = decisions.or(unit.decisions.as_deref()).unwrap_or(&tools.no_decisions);
                let options = tools.toolchain.options(&unit.options);
                unit.compile(output, Some(&WithPlugin { options, decisions, remarks: &record }))?;
            }
        }
        remarks::read(&record, index)
    }

    /// Stock LLVM's build, which may fail where the plugin's does not, and the plugin's.
    pub fn build_both(&self, decisions: Option<&Path>, tools: &Tools) -> Result<(Option<Built>, Built)> {
        let (before, after) =
            rayon::join(|| self.build(Build::Stock, tools), || self.build(Build::Plugin(decisions), tools));
        let (mut before, mut after) = match (before, after) {
            (Err(error), Err(_)) => return Err(error),
            (Ok(_), Err(error)) => return Err(error.context("it compiles only without the plugin")),
            (Err(error), Ok(mut after)) => {
                after.notes.push(format!("it compiles only with the plugin; without, {error:#}"));
                after.notes.extend(after.unassembled.take().map(|it| format!("registers are unknown, because {it:#}")));
                return Ok((None, after));
            }
            (Ok(before), Ok(after)) => (before, after),
        };
        // Both columns come from ptxas, or neither does.
        match (before.unassembled.take(), after.unassembled.take()) {
            (None, None) => {}
            (None, Some(error)) => return Err(error.context("it assembles only without the plugin")),
            (Some(error), Some(_)) => after.notes.push(format!("registers are unknown, because {error:#}")),
            (Some(error), None) => {
                after.notes.push(format!("it assembles only with the plugin; without, {error:#}"));
                return Ok((None, after));
            }
        }
        Ok((Some(before), after))
    }
}
