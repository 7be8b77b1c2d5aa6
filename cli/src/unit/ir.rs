//! LLVM IR, compiled by opt and llc.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Setting, UNOPTIMISED, Unit, outputs};
use crate::assembly::Gpu;
use crate::process;
use crate::toolchain::{Toolchain, llvm_tool};

const OPTNONE: &str = "the plugin leaves functions marked optnone alone, and clang marks all of them at -O0";

pub struct Recipe {
    file: PathBuf,
    opt: PathBuf,
    llc: PathBuf,
    plugin: PathBuf,
    /// For both tools.
    flags: Vec<OsString>,
}

pub fn unit(file: &Path, setting: &Setting) -> Result<Unit> {
    let clang = setting.toolchain.clang()?;
    let plugin = setting.toolchain.plugin_for(&clang)?;
    let (opt, llc) = (llvm_tool(&clang, "opt", plugin.llvm)?, llvm_tool(&clang, "llc", plugin.llvm)?);
    let flags = outputs::remove_from_llvm(setting.flags, Path::new("."))?;
    let given =
        |name: &str| flags.iter().rev().find_map(|flag| flag.to_str()?.trim_start_matches('-').strip_prefix(name));
    let text = process::run(Command::new(&opt).args(["-S", "-o", "-"]).arg(file))?.stdout;
    let attribute = |name: &str| {
        let groups = text.lines().filter(|line| line.starts_with("attributes #"));
        groups.filter_map(|line| quoted_after(line, &format!("\"{name}\"="))).find(|value| !value.is_empty())
    };

    let arch = given("mcpu=").or(setting.arch).or_else(|| attribute("target-cpu"));
    let triple = given("mtriple=")
        .or_else(|| text.lines().find_map(|line| line.strip_prefix("target triple = \"")?.strip_suffix('"')))
        .or_else(|| Some(Gpu::of_arch(arch?)?.triple()))
        .context("the IR names no target; choose one with --arch, such as --arch sm_90 or --arch gfx942")?;
    let gpu = Gpu::of_triple(triple).with_context(|| {
        format!("this is host code, for {triple}; clang writes a GPU's IR with --offload-device-only -emit-llvm")
    })?;
    let arch = arch.unwrap_or(gpu.default_arch());
    ensure!(Gpu::of_arch(arch) == Some(gpu), "the IR is for {triple}, which has no processor {arch}");

    // The tools take the processor and the PTX version from their command line, not from the functions.
    let features = attribute("target-features").filter(|_| attribute("target-cpu") == Some(arch));
    let ptx = features.and_then(|features| features.split(',').find(|feature| feature.starts_with("+ptx")));
    let defaults = [("O", Some("3")), ("mtriple=", Some(triple)), ("mcpu=", Some(arch)), ("mattr=", ptx)];
    let defaults = defaults.into_iter().filter(|(name, _)| given(name).is_none());
    let defaults = defaults.filter_map(|(name, value)| Some(OsString::from(format!("-{name}{}", value?))));
    let all_flags = defaults.chain(flags.iter().cloned()).collect();

    let optnone = text.lines().any(|line| line.starts_with("attributes #") && line.contains(" optnone "));
    let notes = [(given("O") == Some("0"), UNOPTIMISED), (optnone, OPTNONE)];
    Ok(Unit {
        file: file.display().to_string(),
        gpu,
        arch: arch.to_owned(),
        relocatable: false,
        ptxas: None,
        notes: notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect(),
        recipe: super::Recipe::Ir(Recipe { file: file.to_owned(), opt, llc, plugin: plugin.path, flags: all_flags }),
    })
}

fn quoted_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.split_once(label)?.1.split('"').nth(1)
}

impl Recipe {
    pub fn compile(&self, toolchain: &Toolchain, output: &Path, remarks: Option<&Path>) -> Result<()> {
        let optimised = output.with_extension("bc");
        let mut opt = Command::new(&self.opt);
        if let Some(remarks) = remarks {
            opt.arg("-load-pass-plugin").arg(&self.plugin).env("SPACEFOLD_OPTIONS", toolchain.options(""));
            opt.arg("-pass-remarks-filter=^spacefold").arg("-pass-remarks-output").arg(remarks);
        }
        process::run(opt.args(&self.flags).arg(&self.file).arg("-o").arg(&optimised))?;
        process::run(Command::new(&self.llc).args(&self.flags).arg(&optimised).arg("-o").arg(output))?;
        Ok(())
    }
}
