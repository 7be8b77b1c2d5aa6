//! Builds one program with the plugin, and compares it with the front end's output. Stock LLVM builds it only to
//! settle who is to blame for a failure.

use super::clang::{Clang, Compiled};
use super::{Build, Case, symbols};
use crate::Target;
use crate::judge::{Reference, STOCK, Verdict};
use crate::llvm::{Compiler, Context, Machine, Module, Plugins};
use crate::sim::{Rules, Stop};
use anyhow::{Context as _, Result, anyhow};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

pub struct Judge {
    compiler: Compiler,
    plugin: Option<PathBuf>,
    clang: Clang,
    machines: HashMap<(&'static str, u8), Machine>,
    folder: PathBuf,
    /// Leave the IR that was simulated in the folder.
    keeps_ir: bool,
    /// Told of each build before it starts, so that a crash can be laid at its door.
    announce: fn(&str),
}

fn parse<'c>(context: &'c Context, files: &[Vec<u8>]) -> Result<Vec<Module<'c>>> {
    files.iter().map(|bitcode| context.parse(bitcode).map_err(|error| anyhow!("invalid IR: {error}"))).collect()
}

fn link(modules: Vec<Module>) -> Result<Module> {
    let mut modules = modules.into_iter();
    let mut whole = modules.next().expect("a program has a file");
    for mut module in modules {
        // One clang compiled both files, and so gave them the same identifier.
        module.rename_variables("__hip_cuid_", "_second");
        whole.link(module).map_err(|error| anyhow!("no link: {error}"))?;
    }
    Ok(whole)
}

impl Judge {
    /// `compiler` has loaded `plugin`. Files go to `folder`, and clang may take `seconds` for a program.
    pub fn new(
        compiler: Compiler,
        plugin: Option<&Path>,
        folder: &Path,
        seconds: u64,
        announce: fn(&str),
    ) -> Result<Self> {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self {
            compiler,
            plugin: plugin.map(std::path::absolute).transpose()?,
            clang: Clang::new(folder, seconds),
            machines: HashMap::new(),
            folder: folder.to_owned(),
            keeps_ir: false,
            announce,
        })
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    fn write_sources(&self, case: &Case) -> Result<()> {
        case.program.files.iter().try_for_each(|(name, text)| self.write(name, text))
    }

    /// Writes all that is needed to build `case` by hand. From now on, judging also writes the IR that it simulates.
    pub fn explain(&mut self, case: &Case) -> Result<()> {
        self.keeps_ir = true;
        self.write_sources(case)?;
        self.write("job.json", &serde_json::to_string_pretty(&case.program.job)?)?;
        let context = Context::default();
        let mut kept = Vec::new();
        for plugin in [self.plugin.as_deref(), None] {
            if let Ok(compiled) = self.clang.compile(case.build, plugin)?
                && let Ok(whole) = parse(&context, &compiled.optimised).and_then(link)
            {
                kept = symbols::visible(&whole);
                break;
            }
        }
        self.write("build.sh", &case.build.script(self.plugin.as_deref(), &kept))
    }

    pub fn case(&mut self, case: &Case) -> Result<Verdict> {
        self.write_sources(case)?;
        let Build { target, processor, level, .. } = case.build;
        if let Entry::Vacant(entry) = self.machines.entry((processor, level.number())) {
            entry.insert(Machine::new(target, processor, level.number())?);
        }
        let ours = self.plugin.is_some().then(|| self.attempt(case, Plugins::Loaded)).transpose()?;
        if let Some(verdict) = ours.clone().filter(|verdict| !matches!(verdict, Verdict::Failed { .. })) {
            return Ok(verdict);
        }
        Ok(match self.attempt(case, Plugins::Stock)? {
            Verdict::Failed { pipeline, reason } => Verdict::Stock(format!("{pipeline}: {reason}")),
            invalid @ Verdict::Invalid(_) => invalid,
            stock => ours.unwrap_or(stock),
        })
    }

    fn attempt(&mut self, case: &Case, plugins: Plugins) -> Result<Verdict> {
        let (build, is_stock) = (case.build, plugins == Plugins::Stock);
        (self.announce)(&format!("{}{build}", if is_stock { STOCK } else { "" }));
        let failed = |reason| Verdict::Failed { pipeline: build.to_string(), reason };
        let compiled = match self.clang.compile(build, self.plugin.as_deref().filter(|_| !is_stock))? {
            Ok(compiled) => compiled,
            // Only the front end's errors have a place in the source.
            Err(reason) if is_stock && reason.contains(": error: ") => return Ok(Verdict::Invalid(reason)),
            Err(reason) => return Ok(failed(reason)),
        };
        let context = Context::default();
        let original = match parse(&context, &compiled.front_end).and_then(link) {
            Ok(original) => original,
            Err(error) => return Ok(Verdict::Invalid(error.to_string())),
        };
        self.keep("reference.ll", &original)?;
        // The plugin is not to blame where stock LLVM is right only by the luck of its layout.
        let wrapping = case.program.leaves_objects;
        let rules = Rules { wrapping, any_layout: wrapping && is_stock && self.plugin.is_some(), lowered: false };
        let reference = match Reference::under(rules, &context, &original, &case.program.job) {
            Ok(reference) => reference,
            Err(stop) => return Ok(Verdict::without_reference(stop)),
        };
        let lowered = match self.lower(&context, build, &compiled, plugins) {
            Ok(lowered) => lowered,
            Err(error) => return Ok(failed(error.to_string())),
        };
        self.keep(if is_stock { "lowered-stock.ll" } else { "lowered.ll" }, &lowered)?;
        Ok(match reference.compare_lowered(&lowered, 1) {
            Ok(()) => Verdict::Passed,
            Err(Stop::Unsupported(what)) => Verdict::Skipped(what),
            Err(Stop::Fault(reason)) => match reference.compare(&original, 1) {
                Err(Stop::Fault(reason)) => Verdict::Invalid(format!("it differs from itself: {reason}")),
                _ => failed(reason),
            },
        })
    }

    fn keep(&self, name: &str, module: &Module) -> Result<()> {
        if self.keeps_ir { self.write(name, &module.text()) } else { Ok(()) }
    }

    /// Takes clang's output to machine code, and returns the whole program as instruction selection saw it.
    fn lower<'c>(
        &self,
        context: &'c Context,
        build: Build,
        compiled: &Compiled,
        plugins: Plugins,
    ) -> Result<Module<'c>> {
        let machine = &self.machines[&(build.processor, build.level.number())];
        let mut modules = parse(context, &compiled.optimised)?;
        if !build.ends_in_clang() {
            let mut whole = link(modules)?;
            if let Some((passes, in_link)) = build.later_passes(&symbols::visible(&whole)) {
                let plugins = if plugins == Plugins::Stock { plugins } else { in_link };
                let done = self.compiler.run_on(machine, &mut whole, &passes, plugins);
                done.map_err(|error| anyhow!("pass error: {error}"))?;
            }
            whole.verify().map_err(|error| anyhow!("invalid IR: {error}"))?;
            modules = vec![whole];
        }
        for module in &mut modules {
            let refused = |error: anyhow::Error| anyhow!("no machine code: {}", error.to_string().replace('\n', " "));
            match build.target {
                Target::Nvptx => symbols::check_ptx(&machine.compile(module).map_err(refused)?)?,
                Target::Amdgpu => machine.assemble(module).map_err(refused)?,
            }
        }
        let whole = link(modules)?;
        symbols::check_defined(&whole)?;
        Ok(whole)
    }
}
