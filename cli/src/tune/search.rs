//! Finds the best variant of each kernel in a program.
//!
//! One build tries a variant of every kernel at once, so the number of builds does not grow with the kernels.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use spacefold_decisions::Rewrite::{self, Arithmetic, Loads, Spaces, Stack};
use spacefold_decisions::{Decision, Decisions, Unit as Record, lasting_name};

use crate::assembly::Cost;
use crate::names::demangle;
use crate::program::remarks::FINGERPRINT;
use crate::program::{Build, Built, Program, Tools};
use crate::report::measure::reference;
use crate::verdict::{self, Verdict, loses};

const MOST_BUILDS: usize = 8;
/// Stock LLVM's and the default come first. A check of the result, and of its repair, come last.
const FIXED_BUILDS: usize = 4;

pub struct Found {
    /// One for each unit.
    pub records: Vec<Record>,
    pub kernels: usize,
    /// The kernels that are still worse than stock.
    pub losing: Vec<String>,
}

#[derive(Clone, Default, PartialEq)]
struct Variant {
    stock: bool,
    hold: Vec<Rewrite>,
    push: Vec<Rewrite>,
}

#[derive(Clone, Copy)]
enum Step {
    Hold(Rewrite),
    Push(Rewrite),
}

/// What is known of one kernel.
struct Search {
    stock: Option<Cost>,
    best: Variant,
    cost: Cost,
    steps: Vec<Step>,
}

type Variants<'a> = IndexMap<&'a str, Variant>;

/// A kernel with no more than these has none to spare by computing values anew.
const FEW_REGISTERS: u64 = 40;

impl Search {
    fn new(stock: Option<Cost>, cost: Cost) -> Self {
        let steps = match stock.filter(|stock| loses(stock, &cost)) {
            // What gains least is given up first.
            Some(stock) => vec![
                (true, Step::Hold(Loads)),
                (true, Step::Hold(Arithmetic)),
                (stock.stack_bytes > 0, Step::Hold(Stack)),
                (true, Step::Hold(Spaces)),
            ],
            None => vec![
                (cost.stack_bytes > 0, Step::Push(Stack)),
                (cost.generic_accesses > 0, Step::Push(Spaces)),
                (cost.in_loops.loads_in_loops > 0, Step::Push(Loads)),
                (cost.spill_bytes > Some(0) || cost.registers > Some(FEW_REGISTERS), Step::Push(Arithmetic)),
            ],
        };
        Self {
            stock,
            best: Variant::default(),
            cost,
            steps: steps.into_iter().filter(|it| it.0).map(|it| it.1).collect(),
        }
    }

    fn loses(&self, cost: &Cost) -> bool {
        self.stock.is_some_and(|stock| loses(&stock, cost))
    }

    /// The variant for a round, which adds one step to the best so far.
    fn variant(&self, round: usize, is_last: bool) -> Variant {
        let mut variant = self.best.clone();
        match self.steps.get(round) {
            _ if is_last && self.loses(&self.cost) => variant.hold = Rewrite::ALL.into(),
            // Holding back more is seldom a gain.
            Some(Step::Hold(rewrite)) if self.loses(&self.cost) => variant.hold.push(*rewrite),
            Some(Step::Push(rewrite)) => variant.push.push(*rewrite),
            _ => {}
        }
        variant
    }

    fn consider(&mut self, variant: &Variant, cost: Cost) {
        if !self.loses(&cost) && (self.loses(&self.cost) || Verdict::of(&self.cost, &cost) == Verdict::Better) {
            (self.best, self.cost) = (variant.clone(), cost);
        }
    }
}

/// `blank` has a record for each unit, with no decision yet.
pub fn run(program: &Program, blank: &[Record], tools: &Tools) -> Result<Found> {
    let (stock, default) = program.build_both(Some(&tools.no_decisions), tools)?;
    ensure!(
        default.kernels.values().all(|kernel| verdict::is_known(&kernel.cost)),
        "tuning needs the registers; {}",
        default.notes.last().map_or("name a ptxas with --ptxas", String::as_str)
    );
    let stock_cost = |name: &str| Some(stock.as_ref()?.kernels.get(name)?.cost);
    let searches = default.kernels.iter().map(|(name, it)| (name.as_str(), Search::new(stock_cost(name), it.cost)));
    let mut searches: IndexMap<_, _> = searches.collect();
    let mut builder = Builder { program, blank, tools, default: &default, made: Vec::new() };

    let is_of_nvcc_build = program.units.iter().all(|unit| unit.is_of_nvcc_build());
    let rounds = MOST_BUILDS - FIXED_BUILDS - usize::from(is_of_nvcc_build);
    for round in 0..rounds {
        let variants: Variants =
            searches.iter().map(|(&name, it)| (name, it.variant(round, round + 1 == rounds))).collect();
        if searches.iter().any(|(name, search)| variants[name] != search.best) {
            let costs = builder.costs(&variants)?;
            searches.iter_mut().zip(costs).for_each(|((name, search), cost)| search.consider(&variants[name], cost));
        }
    }

    // Kernels share helpers, so what each did in another build is no proof.
    let as_stock = Variant { stock: true, ..Variant::default() };
    let settle = |search: &Search| if search.loses(&search.cost) { as_stock.clone() } else { search.best.clone() };
    let mut variants: Variants = searches.iter().map(|(&name, search)| (name, settle(search))).collect();
    let losing = |costs: &[Cost]| {
        Vec::from_iter(searches.iter().zip(costs).filter(|(it, cost)| it.1.loses(cost)).map(|it| *it.0.0))
    };
    let mut costs = builder.costs(&variants)?;
    let first_losing = losing(&costs);
    if !first_losing.is_empty() {
        // One that loses even when it is left alone has been changed for another's sake.
        let is_shared = first_losing.iter().any(|name| variants[name].stock);
        variants
            .iter_mut()
            .filter(|it| is_shared || first_losing.contains(it.0))
            .for_each(|it| *it.1 = as_stock.clone());
        costs = builder.costs(&variants)?;
    }

    let mut found = Found { records: builder.records(&variants), kernels: costs.len(), losing: Vec::new() };
    if is_of_nvcc_build && nvcc_wins(program, &default, &costs, tools)? {
        found.records = blank.iter().map(|record| Record { nvcc: true, ..record.clone() }).collect();
    } else {
        found.losing = losing(&costs).into_iter().map(demangle).collect();
    }
    Ok(found)
}

/// Whether more kernels lose against nvcc's than nvcc's lose against them.
fn nvcc_wins(program: &Program, default: &Built, costs: &[Cost], tools: &Tools) -> Result<bool> {
    let theirs = reference(program, Build::Nvcc(None), tools)?;
    let pairs = default.kernels.iter().zip(costs);
    let pairs =
        pairs.filter_map(|((symbol, kernel), ours)| Some((theirs.get(&(kernel.file, demangle(symbol)))?, ours)));
    Ok(pairs.map(|(theirs, ours)| i64::from(loses(theirs, ours)) - i64::from(loses(ours, theirs))).sum::<i64>() > 0)
}

/// Builds variants, each set of them once.
struct Builder<'a> {
    program: &'a Program,
    blank: &'a [Record],
    tools: &'a Tools,
    default: &'a Built,
    made: Vec<(Vec<Record>, Vec<Cost>)>,
}

impl Builder<'_> {
    /// In the order of the default build's kernels.
    fn costs(&mut self, variants: &Variants) -> Result<Vec<Cost>> {
        let records = self.records(variants);
        if records.iter().all(|record| record.kernels.is_empty()) {
            return Ok(self.default.kernels.values().map(|kernel| kernel.cost).collect());
        }
        if let Some((_, costs)) = self.made.iter().find(|made| made.0 == records) {
            return Ok(costs.clone());
        }
        let scratch = crate::sandbox::subdirectory()?;
        let path = scratch.path().join("trial.toml");
        std::fs::write(&path, Decisions::new(records.clone()).to_text())?;
        let built = self.program.build(Build::Plugin(Some(&path)), self.tools)?;
        built.unassembled.map_or(Ok(()), Err)?;
        let costs = self.default.kernels.keys().filter_map(|name| Some(built.kernels.get(name)?.cost));
        let costs: Vec<_> = costs.filter(verdict::is_known).collect();
        ensure!(costs.len() == self.default.kernels.len(), "a variant lacks a kernel or its figures");
        self.made.push((records, costs.clone()));
        Ok(costs)
    }

    fn records(&self, variants: &Variants) -> Vec<Record> {
        // A mark on a kernel does not reach its callees in other files.
        let left_alone = self.default.kernels.iter().filter(|(name, _)| variants[name.as_str()].stock);
        let callees = left_alone.flat_map(|(_, kernel)| &kernel.reaches).filter(|_| self.blank.len() > 1);
        let callees: HashSet<_> = callees.map(|function| function.0.as_str()).collect();
        let mut records = self.blank.to_vec();
        for remark in self.default.remarks.iter().filter(|remark| remark.name == FINGERPRINT) {
            let name = remark.function.as_str();
            let variant =
                variants.get(name).cloned().unwrap_or(Variant { stock: callees.contains(name), ..Variant::default() });
            let message = remark.message();
            let read = || Some((message.split_once(" for ")?.0, message.split_once(" in ")?.1));
            let Some((fingerprint, source)) = read().filter(|_| variant != Variant::default()) else { continue };
            let (record, Variant { stock, hold, push }) = (&mut records[remark.unit], variant);
            if !record.is_of(Path::new(source)) {
                record.source = Path::new(source).file_name().map(|name| name.display().to_string());
            }
            let (symbol, fingerprint) = (lasting_name(name).to_owned(), fingerprint.to_owned());
            record.kernels.push(Decision { symbol, fingerprint, stock, hold, push });
        }
        records
    }
}
