//! One unit, before and after.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::demangle;
use super::remarks::{self, Remaining};
use crate::assembly::{self, Assembly, Cost, Gpu, ptxas};
use crate::toolchain::Toolchain;
use crate::unit::Unit;

pub enum Ptxas {
    Never,
    IfFound,
    Chosen(PathBuf),
}

#[derive(Serialize)]
pub struct Measured {
    pub file: String,
    pub arch: String,
    pub notes: Vec<String>,
    pub kernels: Vec<Kernel>,
    pub remaining: Vec<Remaining>,
}

#[derive(Serialize)]
pub struct Kernel {
    pub name: String,
    pub symbol: String,
    /// Stock LLVM cannot compile everything that it can with the plugin.
    pub before: Option<Cost>,
    pub after: Cost,
}

pub fn measure(unit: &Unit, toolchain: &Toolchain, ptxas: &Ptxas) -> Result<Measured> {
    let scratch = crate::sandbox::subdirectory()?;
    let [stock_file, our_file, record] = ["before.s", "after.s", "remarks.yaml"].map(|name| scratch.path().join(name));
    let compile = |output: &Path, record: Option<&Path>| -> Result<Assembly> {
        unit.compile(toolchain, output, record)?;
        assembly::read(unit.gpu, &String::from_utf8_lossy(&fs::read(output)?))
    };
    let (before, after) = rayon::join(|| compile(&stock_file, None), || compile(&our_file, Some(&record)));
    let mut notes = unit.notes.clone();
    let (mut before, mut after) = match (before, after) {
        (Err(error), Err(_)) => return Err(error),
        (Ok(_), Err(error)) => return Err(error.context("it compiles only without the plugin")),
        (Err(error), Ok(after)) => {
            notes.push(format!("it compiles only with the plugin; without, {error:#}"));
            (None, after)
        }
        (Ok(before), Ok(after)) => (Some(before), after),
    };

    let program = match ptxas {
        _ if unit.gpu != Gpu::Nvptx => None,
        Ptxas::Never => None,
        Ptxas::IfFound => unit.ptxas.clone().or_else(|| which::which("ptxas").ok()),
        Ptxas::Chosen(path) => Some(path.clone()),
    };
    if let Some(program) = program {
        let refine = |file, code: &Assembly| ptxas::refine(&program, &unit.arch, file, unit.relocatable, &code.kernels);
        let stock = || before.as_ref().map(|before| refine(&stock_file, before)).transpose();
        // Both columns come from ptxas, or neither does.
        match rayon::join(stock, || refine(&our_file, &after)) {
            (Ok(stock), Ok(ours)) => {
                before = before.zip(stock).map(|(before, kernels)| Assembly { kernels, ..before });
                after.kernels = ours;
            }
            (Err(error), Ok(ours)) => {
                notes.push(format!("it assembles only with the plugin; without, {error:#}"));
                (before, after.kernels) = (None, ours);
            }
            (Err(error), Err(_)) => notes.push(format!("registers are unknown, because {error:#}")),
            (Ok(_), Err(error)) => return Err(error.context("it assembles only without the plugin")),
        }
    }

    let kernels = after.kernels.iter().map(|(symbol, &after)| Kernel {
        name: demangle(symbol),
        symbol: symbol.clone(),
        before: before.as_ref().and_then(|before| before.kernels.get(symbol).copied()),
        after,
    });
    Ok(Measured {
        file: unit.file.clone(),
        arch: unit.arch.clone(),
        notes,
        kernels: kernels.collect(),
        remaining: remarks::remaining(&String::from_utf8_lossy(&fs::read(record)?), &after)?,
    })
}
