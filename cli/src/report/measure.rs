//! One program, before and after.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::remaining::{self, Remaining};
use crate::assembly::{Cost, Gap, Gpu};
use crate::names::demangle;
use crate::process::first_error;
use crate::program::{Build, Program, Tools};
use crate::verdict::{Verdict, loses};

const LINKED_ALONE: &str = "relocatable device code is measured as a link of this one file; --link names the others";

#[derive(Serialize)]
pub struct Measured {
    pub file: String,
    pub arch: String,
    /// The other files of its device link.
    pub linked_with: Vec<String>,
    pub notes: Vec<String>,
    pub kernels: Vec<Kernel>,
    pub remaining: Vec<Remaining>,
}

#[derive(Serialize)]
pub struct Kernel {
    pub name: String,
    pub symbol: String,
    pub verdict: Verdict,
    /// Stock LLVM cannot compile everything that it can with the plugin.
    pub before: Option<Cost>,
    pub after: Cost,
    pub nvcc: Option<Cost>,
    /// Why some figures are only a lower bound.
    #[serde(serialize_with = "sentences")]
    pub uncounted: Vec<Gap>,
}

fn sentences<S: serde::Serializer>(gaps: &[Gap], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(gaps.iter().map(Gap::to_string))
}

/// `nvcc` is the build to compare with, if there is one.
pub fn measure(
    program: &Program,
    tools: &Tools,
    decisions: Option<&Path>,
    nvcc: Option<Build>,
) -> Result<Vec<Measured>> {
    let reference = || nvcc.filter(|_| program.units[0].gpu == Gpu::Nvptx).map(|nvcc| reference(program, nvcc, tools));
    let (built, reference) = rayon::join(|| program.build_both(decisions, tools), reference);
    let (before, mut after) = built?;
    let reference = reference.transpose().unwrap_or_else(|error| {
        after.notes.push(format!("nvcc's figures are unknown, because {}", first_error(&error)));
        None
    });
    let shown = program.units.iter().enumerate().filter(|(_, unit)| !unit.is_hidden);
    let measured = shown.map(|(index, unit)| {
        let own: Vec<_> = after.kernels.iter().filter(|(_, kernel)| kernel.file == index).collect();
        let kernels = own.iter().map(|&(symbol, kernel)| {
            let (name, before) = (demangle(symbol), before.as_ref().and_then(|it| Some(it.kernels.get(symbol)?.cost)));
            Kernel {
                symbol: symbol.clone(),
                verdict: before.map_or(Verdict::Better, |before| Verdict::of(&before, &kernel.cost)),
                before,
                after: kernel.cost,
                nvcc: reference.as_ref().and_then(|costs| costs.get(&(index, name.clone()))).copied(),
                uncounted: kernel.gaps.clone(),
                name,
            }
        });
        let kernels: Vec<_> = kernels.collect();
        let losing = kernels.iter().filter(|it| it.before.is_some_and(|before| loses(&before, &it.after)));
        let losing = losing.map(|kernel| kernel.symbol.as_str()).collect();
        let remaining =
            if unit.is_left_to_nvcc() { Vec::new() } else { remaining::of(unit.gpu, &own, &losing, &after.remarks) };
        let others = program.units.iter().enumerate().filter(|other| other.0 != index);
        let is_alone = unit.relocatable && program.units.len() == 1;
        Measured {
            file: unit.file.clone(),
            arch: unit.assembler.arch.clone(),
            linked_with: others.map(|(_, other)| other.file.clone()).collect(),
            notes: unit
                .notes
                .iter()
                .chain(&after.notes)
                .cloned()
                .chain(is_alone.then(|| LINKED_ALONE.into()))
                .collect(),
            kernels,
            remaining,
        }
    });
    Ok(measured.collect())
}

/// nvcc's figures, by each kernel's unit and name. Its symbols for static kernels are not clang's.
pub fn reference(program: &Program, nvcc: Build, tools: &Tools) -> Result<HashMap<(usize, String), Cost>> {
    let built = program.build(nvcc, tools)?;
    built.unassembled.map_or(Ok(()), Err)?;
    Ok(built.kernels.iter().map(|(symbol, kernel)| ((kernel.file, demangle(symbol)), kernel.cost)).collect())
}
