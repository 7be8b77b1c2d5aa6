//! Decides whether passes kept a program's meaning. The unoptimised program is the reference.

use crate::generate::{self, Platform};
use crate::job::Job;
use crate::llvm::{Compiler, Context, Module, Plugins};
use crate::sim::{self, Outcome, Rules, Stop};
use crate::{Target, abi};
use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Stages whose name starts with this run no code of the plugin.
pub const STOCK: &str = "stock ";
/// Separates pipelines among which each seed picks one.
pub const OR: char = '|';

/// From best to worst.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    #[default]
    Passed,
    /// LLVM gets the program wrong without the plugin, so a pipeline could not be judged.
    Stock(String),
    /// The simulator met something that it does not model.
    Skipped(String),
    Failed {
        pipeline: String,
        reason: String,
    },
    /// The program is wrong before any pass, or depends on its schedule.
    Invalid(String),
}

impl Verdict {
    /// The kind of mistake, if the program failed.
    pub fn kind(&self) -> Option<&str> {
        match self {
            Self::Failed { reason, .. } => reason.split(':').next(),
            Self::Invalid(_) => Some("wrong before any pass"),
            _ => None,
        }
    }

    /// For a program that does not even run as it is.
    pub fn without_reference(stop: Stop) -> Self {
        match stop {
            Stop::Fault(reason) => Self::Invalid(reason),
            Stop::Unsupported(what) => Self::Skipped(what),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    /// "PASS NAME" for each remark of a rewrite.
    pub rewrites: Vec<String>,
}

/// A program, and what it does before any pass.
pub struct Reference<'a> {
    job: &'a Job,
    library: Option<Module<'a>>,
    layouts: BTreeMap<String, Vec<abi::Slot>>,
    target: Target,
    rules: Rules,
    outcome: Outcome,
}

fn run_linked<'a>(
    rules: Rules,
    module: &Module<'a>,
    library: Option<&Module<'a>>,
    job: &Job,
    schedule: u64,
) -> Result<Outcome, Stop> {
    let Some(library) = library else {
        return sim::run_under(rules, module, job, schedule);
    };
    let mut linked = module.clone();
    linked.link(library.clone()).map_err(|error| Stop::Fault(format!("no link: {error}")))?;
    sim::run_under(rules, &linked, job, schedule)
}

impl<'a> Reference<'a> {
    pub fn new(context: &'a Context, module: &Module<'a>, job: &'a Job) -> Result<Self, Stop> {
        Self::under(Rules::default(), context, module, job)
    }

    /// The same as [`Self::new`], with other rules for every run.
    pub fn under(rules: Rules, context: &'a Context, module: &Module<'a>, job: &'a Job) -> Result<Self, Stop> {
        let invalid = |error: anyhow::Error| Stop::Fault(format!("{error:#}"));
        let library = job.library.as_ref().map(|text| context.parse(text.as_bytes()).context("in the library"));
        let library = library.transpose().map_err(invalid)?;
        let target = Target::of(module).map_err(invalid)?;
        let outcome = run_linked(rules, module, library.as_ref(), job, 0)?;
        Ok(Self { job, library, layouts: abi::kernels(target, module), target, rules, outcome })
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// Checks that `after` is valid, is launched in the same way, and does the same.
    pub fn compare(&self, after: &Module<'a>, schedule: u64) -> Result<(), Stop> {
        self.compare_under(self.rules, after, schedule)
    }

    /// The same as [`Self::compare`], for a module that the back end has compiled.
    pub fn compare_lowered(&self, after: &Module<'a>, schedule: u64) -> Result<(), Stop> {
        self.compare_under(Rules { lowered: true, ..self.rules }, after, schedule)
    }

    fn compare_under(&self, rules: Rules, after: &Module<'a>, schedule: u64) -> Result<(), Stop> {
        after.verify().map_err(|error| Stop::Fault(format!("invalid IR: {error}")))?;
        let layouts = abi::kernels(self.target, after);
        let places = |slots: &Vec<abi::Slot>| slots.iter().map(|slot| (slot.offset, slot.size)).collect::<Vec<_>>();
        for (kernel, slots) in &self.layouts {
            let (old, new) = (places(slots), layouts.get(kernel).map(places).unwrap_or_default());
            if old != new {
                return Err(Stop::Fault(format!(
                    "launch ABI changed: the offsets and sizes in @{kernel} are {new:?}, not {old:?}"
                )));
            }
        }
        let outcome = run_linked(rules, after, self.library.as_ref(), self.job, schedule)?;
        self.outcome.difference(&outcome).map_or(Ok(()), |difference| Err(Stop::Fault(difference)))
    }
}

/// The program that a seed stands for in a fuzzing run.
pub fn seeded(seed: u64, target: Option<Target>) -> (generate::Program, Platform) {
    let target = target.unwrap_or(Target::of_seed(seed));
    let platform = if seed % 16 < 2 { Platform::Hardware } else { Platform::Simulator };
    (generate::program(target, seed, platform), platform)
}

pub struct Judge<'a> {
    pub compiler: &'a Compiler,
    /// Each runs alone, on the original program.
    pub pipelines: &'a [String],
    /// Also generate machine code for what each pipeline leaves.
    pub codegen: bool,
    /// Told of each stage before it starts, so that a crash can be laid at its door.
    pub announce: &'a dyn Fn(&str),
}

impl Judge<'_> {
    pub fn seed(&self, seed: u64, target: Option<Target>) -> Report {
        (self.announce)("the generator");
        let (program, platform) = seeded(seed, target);
        let with_options = |choices: &String| {
            let choices: Vec<_> = choices.split(OR).collect();
            // The lowest bit picks the target.
            let pipeline = choices[(seed / 2 % choices.len() as u64) as usize];
            let is_one_pass = pipeline.starts_with("spacefold") && !pipeline.contains(['<', ',']);
            if is_one_pass && !program.options.is_empty() {
                format!("{pipeline}<{}>", program.options.join(";"))
            } else {
                pipeline.to_owned()
            }
        };
        let pipelines: Vec<_> = self.pipelines.iter().map(with_options).collect();
        let judge = Judge { pipelines: &pipelines, codegen: self.codegen && platform == Platform::Hardware, ..*self };
        judge.program(program.ir.as_bytes(), &program.job, program.preparation)
    }

    /// `preparation` names stock passes that run first.
    pub fn program(&self, source: &[u8], job: &Job, preparation: Option<&str>) -> Report {
        let mut report = Report::default();
        if let Err(verdict) = self.decide(source, job, preparation, &mut report) {
            report.verdict = verdict;
        }
        report
    }

    /// Returns early with a verdict that ends the work, and leaves milder ones in `report`.
    fn decide(&self, source: &[u8], job: &Job, preparation: Option<&str>, report: &mut Report) -> Result<(), Verdict> {
        let context = Context::default();
        let original = context.parse(source).map_err(|error| Verdict::Invalid(error.to_string()))?;
        let reference = Reference::new(&context, &original, job).map_err(Verdict::without_reference)?;
        // Another schedule and other garbage must give the same results, or nothing can be blamed.
        let unless_racy = |schedule, verdict| match reference.compare(&original, schedule) {
            Err(Stop::Fault(reason)) => Verdict::Invalid(format!("it differs from itself: {reason}")),
            _ => verdict,
        };
        let mut input = original.clone();
        if let Some(passes) = preparation {
            input = self
                .stock(&reference, &original, passes, 1)
                .map_err(|reason| unless_racy(1, Verdict::Stock(reason)))?;
        }
        let mut seen = vec![input.clone().text()];
        let mut results = Vec::new();
        for (pipeline, schedule) in self.pipelines.iter().zip(2..) {
            (self.announce)(pipeline);
            let failed = |reason| Verdict::Failed { pipeline: pipeline.clone(), reason };
            let mut output = input.clone();
            let rewrites = self.compiler.run(&mut output, pipeline, Plugins::Loaded);
            report.rewrites.extend(rewrites.map_err(|error| failed(format!("pass error: {error}")))?);
            let text = output.text();
            if seen.contains(&text) {
                continue;
            }
            seen.push(text);
            match reference.compare(&output, schedule) {
                Ok(()) => results.push((pipeline, output)),
                Err(Stop::Unsupported(what)) => report.verdict = Verdict::Skipped(what),
                Err(Stop::Fault(reason)) => {
                    let is_stock = !pipeline.contains("spacefold");
                    match is_stock.then(|| self.stock(&reference, &input, pipeline, schedule).err()).flatten() {
                        Some(reason) => report.verdict = unless_racy(schedule, Verdict::Stock(reason)),
                        None => return Err(unless_racy(schedule, failed(reason))),
                    }
                }
            }
        }
        if self.codegen { self.compile(input, results) } else { Ok(()) }
    }

    /// Runs `pipeline` without the plugin, and says why if that is wrong.
    fn stock<'a>(
        &self,
        reference: &Reference<'a>,
        input: &Module<'a>,
        pipeline: &str,
        schedule: u64,
    ) -> Result<Module<'a>, String> {
        (self.announce)(&format!("{STOCK}{pipeline}"));
        let mut output = input.clone();
        self.compiler.run(&mut output, pipeline, Plugins::Stock).map_err(|error| format!("{pipeline}: {error}"))?;
        match reference.compare(&output, schedule) {
            Err(Stop::Fault(reason)) => Err(format!("{pipeline}: {reason}")),
            _ => Ok(output),
        }
    }

    fn compile(&self, input: Module, results: Vec<(&String, Module)>) -> Result<(), Verdict> {
        (self.announce)(&format!("{STOCK}code generation"));
        self.compiler.compile(input).map_err(|error| Verdict::Stock(format!("code generation: {error}")))?;
        for (pipeline, output) in results {
            (self.announce)(pipeline);
            let failed =
                |error| Verdict::Failed { pipeline: pipeline.clone(), reason: format!("no machine code: {error}") };
            self.compiler.compile(output).map_err(failed)?;
        }
        Ok(())
    }
}
