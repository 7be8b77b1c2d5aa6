//! Judges many seeds in worker processes, so that a crash or a hang costs one seed and names it.

use crate::judge::{Report, STOCK, Verdict};
use crate::llvm;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// A run fails if more than one seed in this many could not be judged.
const TOLERATED_UNJUDGED: u64 = 50;

/// One line from a worker.
#[derive(Serialize, Deserialize)]
enum Message {
    Stage(String),
    /// LLVM is about to end the process.
    Fatal(String),
    Done(Report),
}

fn send(message: &Message) {
    println!("{}", serde_json::to_string(message).expect("messages are plain data"));
}

/// Tells the parent which stage a worker begins.
pub fn announce(stage: &str) {
    send(&Message::Stage(stage.to_owned()));
}

/// The worker's side: judges seeds from standard input until it ends.
pub fn serve(mut judge: impl FnMut(u64) -> Result<Report>) -> Result<()> {
    llvm::on_fatal_error(|message| send(&Message::Fatal(message.lines().next().unwrap_or_default().to_owned())));
    for line in std::io::stdin().lines() {
        send(&Message::Done(judge(line?.parse()?)?));
    }
    Ok(())
}

struct Worker {
    process: Child,
    messages: Receiver<Message>,
}

impl Worker {
    fn start(mut command: Command) -> Result<Self> {
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot start a worker")?;
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, messages) = channel();
        // Lines that are not messages are a pass's own printing.
        let lines = output.split(b'\n').map_while(Result::ok);
        std::thread::spawn(move || {
            lines
                .filter_map(|line| serde_json::from_slice(&line).ok())
                .try_for_each(|message| sender.send(message).ok())
        });
        Ok(Self { process, messages })
    }

    /// The seed's report, and whether the worker can take another seed.
    fn judge(&mut self, seed: u64, patience: Duration) -> Result<(Report, bool)> {
        writeln!(self.process.stdin.as_mut().expect("it is piped"), "{seed}")?;
        let mut stage = None;
        let reason = loop {
            match self.messages.recv_timeout(patience) {
                Ok(Message::Stage(next)) => stage = Some(next),
                Ok(Message::Fatal(error)) => break format!("crash: {error}"),
                Ok(Message::Done(report)) => return Ok((report, true)),
                Err(RecvTimeoutError::Timeout) => break format!("hang: no end after {patience:?}"),
                Err(RecvTimeoutError::Disconnected) => break format!("crash: {}", self.process.wait()?),
            }
        };
        let verdict = match stage {
            None => bail!("a worker did not start: {reason}"),
            Some(stage) if stage.starts_with(STOCK) => Verdict::Stock(format!("{}: {reason}", &stage[STOCK.len()..])),
            Some(pipeline) => Verdict::Failed { pipeline, reason },
        };
        Ok((Report { verdict, ..Report::default() }, false))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if the process is already gone.
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// Makes a command that calls [`serve`]: as the user asked, or for one pipeline without the plugin.
pub type Spawn<'a> = &'a (dyn Fn(Option<&str>) -> Command + Sync);

/// A stock pipeline that died with the plugin is tried without it.
fn assign_blame(verdict: Verdict, seed: u64, patience: Duration, worker: Spawn) -> Result<Verdict> {
    if let Verdict::Failed { pipeline, reason } = &verdict
        && !pipeline.contains("spacefold")
        && let (stock, alive) = Worker::start(worker(Some(pipeline)))?.judge(seed, patience)?
        && (!alive || matches!(stock.verdict, Verdict::Stock(_)))
    {
        return Ok(Verdict::Stock(format!("{pipeline}: {reason}")));
    }
    Ok(verdict)
}

/// Gives each seed's report to `receive`, as it comes.
pub fn run(
    seeds: Range<u64>,
    jobs: usize,
    patience: Duration,
    worker: Spawn,
    mut receive: impl FnMut(u64, Report),
) -> Result<()> {
    let seeds = Mutex::new(seeds);
    let next_seed = || seeds.lock().expect("nothing panics under the lock").next();
    let (sender, reports) = channel();
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs] {
            scope.spawn(move || {
                let mut idle = None;
                let mut judge = |seed| {
                    let mut current = idle.take().map_or_else(|| Worker::start(worker(None)), Ok)?;
                    let (mut report, alive) = current.judge(seed, patience)?;
                    if !alive {
                        report.verdict = assign_blame(report.verdict, seed, patience, worker)?;
                    }
                    // A failed pass may have damaged its process, and the next seed would get the blame.
                    let is_sound = alive && !matches!(report.verdict, Verdict::Failed { .. });
                    idle = is_sound.then_some(current);
                    anyhow::Ok((seed, report))
                };
                std::iter::from_fn(next_seed).try_for_each(|seed| sender.send(judge(seed)).ok())
            });
        }
        reports.into_iter().try_for_each(|result| result.map(|(seed, report)| receive(seed, report)))
    })
}

/// The counts of a run.
#[derive(Default)]
pub struct Tally {
    passed: u64,
    failed: u64,
    skipped: u64,
    stock: u64,
    /// How many programs failed in each way.
    kinds: BTreeMap<String, u64>,
    /// For each rewrite, how often it fired, and in how many programs.
    rewrites: BTreeMap<String, (u64, u64)>,
}

impl Tally {
    pub fn add(&mut self, mut report: Report) {
        *match report.verdict {
            Verdict::Passed => &mut self.passed,
            Verdict::Stock(_) => &mut self.stock,
            Verdict::Skipped(_) => &mut self.skipped,
            Verdict::Failed { .. } | Verdict::Invalid(_) => &mut self.failed,
        } += 1;
        if let Some(kind) = report.verdict.kind() {
            *self.kinds.entry(kind.to_owned()).or_default() += 1;
        }
        report.rewrites.sort();
        for same in report.rewrites.chunk_by(|a, b| a == b) {
            let (times, programs) = self.rewrites.entry(same[0].clone()).or_default();
            *times += same.len() as u64;
            *programs += 1;
        }
    }

    pub fn is_success(&self) -> bool {
        let unjudged = self.skipped + self.stock;
        self.failed == 0 && unjudged * TOLERATED_UNJUDGED <= self.passed + unjudged
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if !self.rewrites.is_empty() {
            writeln!(out, "{:>9} {:>9}  rewrite", "fired", "programs")?;
        }
        for (name, (times, programs)) in &self.rewrites {
            writeln!(out, "{times:>9} {programs:>9}  {name}")?;
        }
        if !self.kinds.is_empty() {
            writeln!(out, "{:>9}  kind of failure", "programs")?;
        }
        for (kind, programs) in &self.kinds {
            writeln!(out, "{programs:>9}  {kind}")?;
        }
        writeln!(out, "{} skipped, {} wrong in stock LLVM", self.skipped, self.stock)?;
        write!(out, "{} passed, {} failed", self.passed, self.failed)
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Passed => write!(out, "passed"),
            Self::Stock(reason) => write!(out, "wrong in stock LLVM: {reason}"),
            Self::Skipped(what) => write!(out, "skipped: the simulator does not model {what}"),
            Self::Failed { pipeline, reason } => write!(out, "FAILED after {pipeline}: {reason}"),
            Self::Invalid(reason) => write!(out, "FAILED before any pass: {reason}"),
        }
    }
}
