//! LLVM IR, compiled by opt and llc.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Setting, UNOPTIMISED, Unit, WithPlugin, outputs};
use crate::assembly::Gpu;
use crate::process;
use crate::toolchain::{Plugin, llvm_tool};

const OPTNONE: &str = "the plugin leaves functions marked optnone alone, and clang marks all of them at -O0";

pub struct Recipe {
    file: PathBuf,
    opt: PathBuf,
    llc: PathBuf,
    plugin: Plugin,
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
    let recipe = Recipe { file: file.to_owned(), opt, llc, plugin, flags: all_flags };
    let mut unit = Unit::new(file, gpu, arch, super::Recipe::Ir(recipe));
    unit.notes.extend(notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()));
    Ok(unit)
}

fn quoted_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.split_once(label)?.1.split('"').nth(1)
}

impl Recipe {
    pub fn inputs(&self) -> Result<(&Path, &Plugin, Vec<u8>)> {
        let mut inputs = std::fs::read(&self.file)?;
        inputs.extend(self.flags.join(" ".as_ref()).into_encoded_bytes());
        Ok((&self.opt, &self.plugin, inputs))
    }

    pub fn compile(&self, output: &Path, with: Option<&WithPlugin>) -> Result<()> {
        let optimised = output.with_extension("bc");
        let mut opt = Command::new(&self.opt);
        if let Some(with) = with {
            opt.arg("-load-pass-plugin").arg(&self.plugin.path).arg(with.decisions_flag());
            opt.arg("-pass-remarks-filter=^spacefold").arg("-pass-remarks-output").arg(with.remarks);
            opt.env("SPACEFOLD_OPTIONS", &with.options);
        }
        process::run(opt.args(&self.flags).arg(&self.file).arg("-o").arg(&optimised))?;
        process::run(Command::new(&self.llc).args(&self.flags).arg(&optimised).arg("-o").arg(output))?;
        Ok(())
    }
}
