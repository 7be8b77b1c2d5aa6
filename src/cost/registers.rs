//! The registers of a kernel, and whether it can afford more.

use std::collections::hash_map::Entry;
use std::fmt;

use super::pressure::Pressure;
use super::stance::{Rewrite, Stance};
use crate::Map;
use crate::analysis::CallGraph;
use crate::gpu::{self, GpuRef, RegisterFile};
use crate::host::Context;
use crate::ir::{Call, Function};

/// What a callee with no body is taken to hold, as is one that is on the way to itself.
const UNKNOWN_CALLEE: u64 = 16;
/// A helper is priced for so many of the kernels that reach it.
const MOST_KERNELS: usize = 16;
const LONG_CODE: usize = 512;
/// The estimate is usually right to one part in so many.
const DOUBT: u64 = 5;
/// Occupancy may be given up for a kernel's whole stack, up to so many registers.
const WORTH_A_STACK: u64 = 64;

/// What a kernel would lose.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Loss {
    Occupancy,
    WidestLaunch,
    Spills,
}

#[derive(Clone, Copy, Debug)]
pub struct TooDear {
    pub loss: Loss,
    pub now: u64,
    pub then: u64,
}

impl fmt::Display for TooDear {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loss = match self.loss {
            Loss::Occupancy => "lose occupancy",
            Loss::WidestLaunch => "lose its widest launch",
            Loss::Spills => "spill",
        };
        write!(out, "a kernel could go from about {} registers to {}, and {loss}", self.now, self.then)
    }
}

/// What a rewrite does to one function.
#[derive(Clone, Copy)]
pub struct Bid {
    pub rewrite: Rewrite,
    /// The registers that it adds to the function's peak.
    pub extra: u64,
    /// It leaves a kernel with no stack at all.
    pub sheds_stack: bool,
}

/// Estimates, each made when it is first needed. An edit outdates those of its function and the callers.
pub struct Model<'a> {
    context: &'a Context<'a>,
    gpu: GpuRef,
    graph: Option<CallGraph>,
    live: Map<Function, u64>,
}

impl<'a> Model<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, gpu: gpu::of(context.module), graph: None, live: Map::default() }
    }

    /// The most words that the function and its callees hold at once.
    pub fn live(&mut self, function: Function) -> u64 {
        let mut path = vec![(function, false)];
        while let Some((next, has_callees)) = path.pop() {
            if has_callees {
                let peak = self.peak(next);
                self.live.insert(next, peak);
            } else if let Entry::Vacant(entry) = self.live.entry(next) {
                entry.insert(UNKNOWN_CALLEE);
                path.push((next, true));
                path.extend(
                    next.calls().filter_map(Call::callee).filter(|it| !it.is_declaration()).map(|it| (it, false)),
                );
            }
        }
        self.live[&function]
    }

    fn peak(&self, function: Function) -> u64 {
        let Some(mut pressure) = Pressure::of(function) else { return u64::from(u16::MAX) };
        if self.gpu.features().calibration.keeps_uniform_values_apart {
            pressure.leave_out_uniform(self.context.analyses(function));
        }
        let callee = |call: Call| match call.callee() {
            _ if call.intrinsic().is_some() || call.inline_asm().is_some() => 0,
            callee => callee.and_then(|it| self.live.get(&it).copied()).unwrap_or(UNKNOWN_CALLEE),
        };
        function.blocks().map(|block| pressure.peak_with(block, callee)).max().unwrap_or(0)
    }

    /// The registers that the back end would like for the function. It spills what passes the limit.
    pub fn registers(&mut self, function: Function) -> u64 {
        let fit = self.gpu.features().calibration;
        fit.base + self.live(function) * fit.percent / 100
    }

    /// Whether every kernel that reaches the function can afford the rewrite, if that lands on its peak.
    pub fn afford(&mut self, function: Function, bid: Bid) -> Result<(), TooDear> {
        self.afford_where(function, bid, |_| true)
    }

    /// The same for a rewrite that saves far more stack than it could spill. Long code is taken to be at its limit,
    /// unless only we keep it to that.
    pub fn afford_to_save_stack(&mut self, function: Function, bid: Bid) -> Result<(), TooDear> {
        let is_short = !function.is_longer_than(LONG_CODE);
        self.afford_where(function, bid, |file| is_short || file.widest_launch.is_some())
    }

    fn afford_where(
        &mut self,
        function: Function,
        bid: Bid,
        counts: impl Fn(&RegisterFile) -> bool,
    ) -> Result<(), TooDear> {
        if bid.extra == 0 || Stance::of(function, bid.rewrite) == Stance::Push {
            return Ok(());
        }
        self.kernels_reaching(function).into_iter().try_for_each(|kernel| {
            let Some(file) = self.gpu.register_file(kernel).filter(&counts) else { return Ok(()) };
            let now = self.registers(kernel);
            let then = now + bid.extra;
            loss(file, now, then, bid.sheds_stack).map_or(Ok(()), |loss| Err(TooDear { loss, now, then }))
        })
    }

    /// The same for a small gain, which is worth no risk: the estimate may be low by a share of itself.
    pub fn afford_surely(&mut self, function: Function, bid: Bid) -> Result<(), TooDear> {
        let doubt = self.registers(function) / DOUBT;
        self.afford(function, Bid { extra: bid.extra + doubt, ..bid })
    }

    /// Whether a kernel can afford that the back end orders its code anew, which can take another granule. `ptxas`
    /// keeps to full occupancy where the live values allow that, and to a launch bound.
    pub fn afford_a_new_schedule(&mut self, kernel: Function) -> Result<(), TooDear> {
        let Some(file) = self.gpu.register_file(kernel).filter(|file| file.widest_launch.is_some()) else {
            return Ok(());
        };
        let extra = if self.live(kernel) <= file.most_for(file.most_warps) { 0 } else { 2 * file.granule };
        self.afford(kernel, Bid { rewrite: Rewrite::Spaces, extra, sheds_stack: false })
    }

    /// Whether the kernels can afford that `inlined` replaces the function. The back end then orders the callees' code
    /// anew, and a kernel that is only just estimated to have lost its widest launch may still have it.
    pub fn afford_to_inline(&mut self, function: Function, inlined: Function) -> Result<(), TooDear> {
        if Stance::of(function, Rewrite::Stack) == Stance::Push {
            return Ok(());
        }
        let (before, after) = (self.registers(function), self.registers(inlined));
        self.kernels_reaching(function).into_iter().try_for_each(|kernel| {
            let Some(most) = self.gpu.register_file(kernel).and_then(|file| file.widest_launch) else { return Ok(()) };
            let now = self.registers(kernel);
            let then = (now + after).saturating_sub(before);
            if may_straddle(most, now, then) { Err(TooDear { loss: Loss::WidestLaunch, now, then }) } else { Ok(()) }
        })
    }

    /// A helper that no kernel of this module reaches stands for itself.
    fn kernels_reaching(&mut self, function: Function) -> Vec<Function> {
        if self.gpu.is_kernel(function) {
            return vec![function];
        }
        let graph = self.graph.get_or_insert_with(|| CallGraph::of(self.context.module));
        let callers = graph.callers(function).take(MOST_KERNELS * MOST_KERNELS);
        let kernels: Vec<Function> = callers.filter(|&it| self.gpu.is_kernel(it)).take(MOST_KERNELS).collect();
        if kernels.is_empty() { vec![function] } else { kernels }
    }
}

fn loss(file: RegisterFile, now: u64, then: u64, sheds_stack: bool) -> Option<Loss> {
    match file.widest_launch {
        _ if then > file.limit => Some(Loss::Spills),
        Some(most) if now <= most && then > most => Some(Loss::WidestLaunch),
        _ if sheds_stack && then <= WORTH_A_STACK => None,
        _ => (file.warps(then) < file.warps(now)).then_some(Loss::Occupancy),
    }
}

/// Whether the real counts may lie on both sides of `most`.
fn may_straddle(most: u64, now: u64, then: u64) -> bool {
    now - now / DOUBT <= most && then > most
}

#[test]
fn an_estimate_just_past_the_widest_launch_is_in_doubt() {
    assert!(may_straddle(64, 65, 65) && may_straddle(64, 80, 72));
    assert!(!may_straddle(64, 70, 64) && !may_straddle(64, 81, 90));
}

#[test]
fn only_a_whole_stack_is_worth_a_step() {
    let file = RegisterFile { total: 512, granule: 8, most_warps: 16, limit: 128, widest_launch: Some(64) };
    assert_eq!(loss(file, 20, 32, false), None);
    assert_eq!(loss(file, 20, 33, false), Some(Loss::Occupancy));
    assert_eq!(loss(file, 20, 64, true), None);
    assert_eq!(loss(file, 20, 65, true), Some(Loss::WidestLaunch));
    assert_eq!(loss(file, 73, 80, false), None);
    assert_eq!(loss(file, 73, 81, true), Some(Loss::Occupancy));
    assert_eq!(loss(file, 128, 129, true), Some(Loss::Spills));
}
