//! The checker's command line. `scripts/fuzz` builds and runs it.

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, Parser, Subcommand};
use spacefold_checker::generate::{self, Platform};
use spacefold_checker::job::Job;
use spacefold_checker::judge::{self, Judge, Reference, Verdict};
use spacefold_checker::llvm::{Compiler, Context, Plugins};
use spacefold_checker::{Target, corpus, fuzz, source};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

const PLUGIN_PASSES: [&str; 16] = [
    "spacefold-const-casts",
    "spacefold-load-casts",
    "spacefold-copies",
    "spacefold-infer",
    "spacefold-propagate",
    "spacefold-forward",
    "spacefold-hidden-args",
    "spacefold-unsink",
    "spacefold-registers",
    "spacefold-wide-copies",
    "spacefold-merge-stores",
    "spacefold-frames",
    "spacefold-recompute",
    "spacefold-pad-stack",
    "spacefold",
    "default<O3>|lto<O3>|default<O3> then stock default<O3>",
];

/// Runs generated GPU kernels on the CPU before and after passes, and compares the results.
#[derive(Parser)]
#[command(bin_name = "scripts/fuzz", args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    action: Option<Action>,
    /// Generate CUDA and HIP source, build it with clang, and judge what instruction selection is given
    #[arg(long, conflicts_with_all = ["passes", "pipeline", "codegen"])]
    source: bool,
    /// How many programs to judge
    #[arg(long, default_value_t = 1000)]
    seeds: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    start: u64,
    /// Worker processes [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    setup: Setup,
}

#[derive(Args)]
struct Setup {
    /// The plugin to load
    #[arg(long, value_name = "PATH")]
    plugin: Option<PathBuf>,
    /// Load no plugin, and judge stock LLVM
    #[arg(long, conflicts_with = "plugin")]
    no_plugin: bool,
    /// Passes to judge, each alone [default: all of the plugin's, and a whole pipeline]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    passes: Vec<String>,
    /// A pipeline to judge as a whole, in opt's syntax; may be repeated
    #[arg(long)]
    pipeline: Vec<String>,
    /// The target of generated programs [default: nvptx for even seeds, amdgpu for odd ones]
    #[arg(long)]
    target: Option<Target>,
    /// Also generate machine code (for one seed in eight)
    #[arg(long)]
    codegen: bool,
    /// How long one pass may take on one program
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    timeout: u64,
}

#[derive(Subcommand)]
enum Action {
    /// Write programs that a real GPU can run, as TARGET-SEED.ll and TARGET-SEED.json
    Emit {
        #[arg(long, value_name = "DIRECTORY")]
        out: PathBuf,
        #[arg(long, default_value = "nvptx")]
        target: Target,
        #[arg(long, default_value_t = 1)]
        seeds: u64,
        #[arg(long, default_value_t = 0)]
        start: u64,
    },
    /// Write a seed's program as seed-SEED.ll and seed-SEED.json, and shrink it if it fails
    Reduce {
        seed: u64,
        #[arg(long, default_value = ".", value_name = "DIRECTORY")]
        out: PathBuf,
        #[command(flatten)]
        setup: Setup,
    },
    /// Write the sources of a seed of --source, the commands that build them, and the IR that was judged
    Sources {
        seed: u64,
        #[arg(long, value_name = "DIRECTORY")]
        out: PathBuf,
        #[command(flatten)]
        setup: Setup,
    },
    /// Judge one module, as text or bitcode
    Check {
        module: PathBuf,
        /// The JSON description of its launches
        #[arg(long, value_name = "PATH")]
        job: PathBuf,
        #[command(flatten)]
        setup: Setup,
    },
    /// Judge real kernels from ggml and LightGBM
    Corpus {
        /// Where the corpus was built. Without it, nothing is judged
        directory: Option<PathBuf>,
        #[command(flatten)]
        setup: Setup,
    },
    #[command(hide = true)]
    Worker(Setup),
    #[command(hide = true)]
    SourceWorker {
        /// Where it may make a folder for its files
        scratch: PathBuf,
        #[command(flatten)]
        setup: Setup,
    },
    /// The test for llvm-reduce: succeeds if `check` with these arguments fails in this way
    #[command(hide = true)]
    FailsWith {
        kind: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

impl Setup {
    fn pipelines(&self) -> Vec<String> {
        let chosen = [&self.passes[..], &self.pipeline].concat();
        let usual = if self.plugin.is_some() { &PLUGIN_PASSES[..] } else { &["default<O3>"] };
        if chosen.is_empty() { usual.iter().map(|&pass| pass.to_owned()).collect() } else { chosen }
    }

    /// Each pipeline that a seed could pick.
    fn every_pipeline(&self) -> Vec<String> {
        self.pipelines().iter().flat_map(|choices| choices.split(judge::OR)).map(str::to_owned).collect()
    }

    fn load(&self) -> Result<Compiler> {
        ensure!(self.plugin.is_some() || self.no_plugin, "give --plugin PATH, or --no-plugin");
        Compiler::new(self.plugin.as_deref())
    }

    /// Loads the plugin, and rejects pipelines that do not parse.
    fn compiler(&self) -> Result<Compiler> {
        let compiler = self.load()?;
        for pipeline in self.every_pipeline() {
            compiler.validate(&pipeline).with_context(|| format!("in the pipeline {pipeline}"))?;
        }
        Ok(compiler)
    }

    /// The arguments that give another process this setup, with these pipelines.
    fn arguments(&self, pipelines: &[String], plugins: Plugins) -> Vec<OsString> {
        let mut arguments = match self.plugin.as_ref().filter(|_| plugins == Plugins::Loaded) {
            Some(path) => vec!["--plugin".into(), path.into()],
            None => vec!["--no-plugin".into()],
        };
        arguments.extend(pipelines.iter().map(|pipeline| format!("--pipeline={pipeline}").into()));
        arguments.extend(self.target.map(|target| format!("--target={target}").into()));
        arguments.extend(self.codegen.then(|| "--codegen".into()));
        arguments
    }

    fn judge_seeds(&self, start: u64, count: u64, jobs: usize, receive: impl FnMut(u64, judge::Report)) -> Result<()> {
        let program = std::env::current_exe()?;
        let worker = |stock: Option<&str>| {
            let arguments = match stock {
                None => self.arguments(&self.pipelines(), Plugins::Loaded),
                Some(pipeline) => self.arguments(&[pipeline.to_owned()], Plugins::Stock),
            };
            let mut command = Command::new(&program);
            command.arg("worker").args(&arguments);
            command
        };
        fuzz::run(start..start.saturating_add(count), jobs, Duration::from_secs(self.timeout), &worker, receive)
    }

    fn judge_sources(
        &self,
        start: u64,
        count: u64,
        jobs: usize,
        receive: impl FnMut(u64, judge::Report),
    ) -> Result<()> {
        let (program, scratch) = (std::env::current_exe()?, tempfile::tempdir()?);
        let worker = |stock: Option<&str>| {
            let mut command = Command::new(&program);
            command.arg("source-worker").arg(scratch.path()).arg(format!("--timeout={}", self.timeout));
            command.args(self.arguments(&[], if stock.is_some() { Plugins::Stock } else { Plugins::Loaded }));
            command
        };
        // A worker ends a clang that hangs, and needs a moment to say so.
        let patience = Duration::from_secs(self.timeout.saturating_add(5));
        fuzz::run(start..start.saturating_add(count), jobs, patience, &worker, receive)
    }

    fn source_judge(&self, folder: &Path, announce: fn(&str)) -> Result<source::Judge> {
        source::Judge::new(self.load()?, self.plugin.as_deref(), folder, self.timeout, announce)
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn run_seeds(cli: &Cli) -> Result<bool> {
    // Workers could only repeat what is wrong with the setup.
    if cli.source { cli.setup.load() } else { cli.setup.compiler() }?;
    let jobs = cli.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    let (mut tally, mut first_failure) = (fuzz::Tally::default(), None);
    let receive = |seed, report: judge::Report| {
        if report.verdict != Verdict::Passed {
            println!("seed {seed}: {}", report.verdict);
        }
        if cli.source && report.verdict.kind().is_some() {
            let setup = cli.setup.arguments(&[], Plugins::Loaded).join(" ".as_ref());
            println!("  To reproduce: scripts/fuzz sources {seed} --out seed-{seed} {}", setup.display());
        }
        if matches!(report.verdict, Verdict::Failed { .. }) {
            first_failure.get_or_insert(seed);
        }
        tally.add(report);
    };
    if cli.source {
        cli.setup.judge_sources(cli.start, cli.seeds, jobs.get(), receive)?;
    } else {
        cli.setup.judge_seeds(cli.start, cli.seeds, jobs.get(), receive)?;
    }
    if let Some(seed) = first_failure.filter(|_| !cli.source) {
        println!("To shrink a failure, run `scripts/fuzz reduce {seed}` with the same --target and passes.");
    }
    println!("{tally}");
    Ok(tally.is_success())
}

fn emit(out: &Path, target: Target, seed: u64) -> Result<()> {
    let (program, context) = (generate::program(target, seed, Platform::Hardware), Context::default());
    let module = context.parse(program.ir.as_bytes())?;
    let reference =
        Reference::new(&context, &module, &program.job).map_err(|stop| anyhow::anyhow!("seed {seed}: {stop:?}"))?;
    let bytes = |bytes: &[Option<u8>]| hex::encode(bytes.iter().map(|byte| byte.unwrap_or(0)).collect::<Vec<_>>());
    let expected: BTreeMap<_, _> =
        reference.outcome().memory.iter().map(|(name, found)| (name, bytes(found))).collect();
    write(&out.join(format!("{target}-{seed}.ll")), &program.ir)?;
    write(&out.join(format!("{target}-{seed}.json")), &serde_json::to_string_pretty(&program.job)?)?;
    write(&out.join(format!("{target}-{seed}.expected.json")), &serde_json::to_string_pretty(&expected)?)
}

fn reduce(seed: u64, out: &Path, setup: &Setup) -> Result<()> {
    let (compiler, context) = (setup.compiler()?, Context::default());
    let (program, _) = judge::seeded(seed, setup.target);
    let [whole, job, reduced] = ["ll", "json", "reduced.ll"].map(|ending| out.join(format!("seed-{seed}.{ending}")));
    write(&whole, &program.ir)?;
    write(&job, &serde_json::to_string_pretty(&program.job)?)?;
    if let Some(passes) = program.preparation {
        let mut module = context.parse(program.ir.as_bytes())?;
        compiler.run(&mut module, passes, Plugins::Stock)?;
        write(&whole, &module.text())?;
    }
    let mut verdict = Verdict::Passed;
    setup.judge_seeds(seed, 1, 1, |_, report| verdict = report.verdict)?;
    println!("seed {seed}: {verdict}\nThe program is {}.", whole.display());
    let Verdict::Failed { pipeline, reason } = verdict else {
        return Ok(());
    };
    let kind = reason.split(':').next().unwrap_or_default();
    ensure!(kind != "hang", "a hang cannot be shrunk");
    let mut command = Command::new(Path::new(env!("LLVM_BIN")).join("llvm-reduce"));
    command.arg("--test").arg(std::env::current_exe()?).arg("-o").arg(&reduced);
    let test: [OsString; 4] = ["fails-with".into(), kind.into(), "--job".into(), job.into()];
    for argument in test.into_iter().chain(setup.arguments(&[pipeline], Plugins::Loaded)) {
        let mut flag = OsString::from("--test-arg=");
        flag.push(argument);
        command.arg(flag);
    }
    // The launch fixes the kernels' parameters, and these passes rarely pay for their time.
    command.args(["--max-pass-iterations=2", "--skip-delta-passes=attributes,operands-skip,operands-to-args,instructions-to-return,arguments-to-return,operands-nan,operands-poison,opcodes,sink-defs-to-uses"]);
    let output = command.arg(&whole).output().context("cannot run llvm-reduce")?;
    ensure!(output.status.success(), "llvm-reduce failed: {}", String::from_utf8_lossy(&output.stderr));
    println!("The reduced program is {}.", reduced.display());
    Ok(())
}

fn write_sources(seed: u64, out: &Path, setup: &Setup) -> Result<bool> {
    ensure!(
        setup.passes.is_empty() && setup.pipeline.is_empty() && !setup.codegen,
        "the seed decides how its sources are built, so --passes, --pipeline and --codegen do not apply"
    );
    let mut judge = setup.source_judge(out, |_| {})?;
    let case = source::Case::new(seed, setup.target);
    judge.explain(&case)?;
    println!("The sources and build.sh are in {}.", out.display());
    let verdict = judge.case(&case)?;
    println!("seed {seed}: {verdict}");
    Ok(verdict == Verdict::Passed)
}

fn serve(setup: &Setup) -> Result<()> {
    let (compiler, pipelines) = (&setup.compiler()?, &setup.pipelines());
    let judge = Judge { compiler, pipelines, codegen: setup.codegen, announce: &fuzz::announce };
    fuzz::serve(|seed| Ok(judge.seed(seed, setup.target)))
}

fn serve_sources(scratch: &Path, setup: &Setup) -> Result<()> {
    let mut judge = setup.source_judge(&scratch.join(std::process::id().to_string()), fuzz::announce)?;
    fuzz::serve(|seed| {
        let verdict = judge.case(&source::Case::new(seed, setup.target))?;
        Ok(judge::Report { verdict, rewrites: Vec::new() })
    })
}

fn check(module: &Path, job: &Path, setup: &Setup) -> Result<bool> {
    let job: Job = serde_json::from_slice(&read(job)?).with_context(|| format!("in {}", job.display()))?;
    let judge = Judge {
        compiler: &setup.compiler()?,
        pipelines: &setup.every_pipeline(),
        codegen: setup.codegen,
        announce: &|_| {},
    };
    let verdict = judge.program(&read(module)?, &job, None).verdict;
    println!("{verdict}");
    Ok(verdict == Verdict::Passed)
}

fn check_corpus(directory: Option<&Path>, setup: &Setup) -> Result<bool> {
    let Some(directory) = directory else {
        println!("skipped: no corpus directory was given");
        return Ok(true);
    };
    let judge = Judge {
        compiler: &setup.compiler()?,
        pipelines: &setup.every_pipeline(),
        codegen: setup.codegen,
        announce: &|_| {},
    };
    let mut all_passed = true;
    for case in corpus::cases() {
        for processor in corpus::PROCESSORS {
            let verdict = case.judge(&judge, directory, processor)?;
            println!("{processor}.{}: {verdict}", case.unit);
            all_passed &= verdict == Verdict::Passed;
        }
    }
    Ok(all_passed)
}

fn fails_with(kind: &str, arguments: &[OsString]) -> Result<bool> {
    let output = Command::new(std::env::current_exe()?).arg("check").args(arguments).output()?;
    let verdict = String::from_utf8_lossy(&output.stdout);
    Ok(match kind {
        "crash" => !output.status.success() && verdict.is_empty(),
        _ => verdict.starts_with("FAILED after") && verdict.contains(&format!(": {kind}")),
    })
}

fn main() -> Result<ExitCode> {
    let cli = Cli::parse();
    let success = match &cli.action {
        None => run_seeds(&cli)?,
        Some(Action::Emit { out, target, seeds, start }) => {
            let Some(end) = start.checked_add(*seeds) else { bail!("the seeds pass 2^64") };
            (*start..end).try_for_each(|seed| emit(out, *target, seed)).map(|()| true)?
        }
        Some(Action::Reduce { seed, out, setup }) => reduce(*seed, out, setup).map(|()| true)?,
        Some(Action::Check { module, job, setup }) => check(module, job, setup)?,
        Some(Action::Corpus { directory, setup }) => check_corpus(directory.as_deref(), setup)?,
        Some(Action::Sources { seed, out, setup }) => write_sources(*seed, out, setup)?,
        Some(Action::Worker(setup)) => serve(setup).map(|()| true)?,
        Some(Action::SourceWorker { scratch, setup }) => serve_sources(scratch, setup).map(|()| true)?,
        Some(Action::FailsWith { kind, arguments }) => fails_with(kind, arguments)?,
    };
    Ok(if success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
