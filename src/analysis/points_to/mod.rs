//! Which spaces each pointer in a module can be in: across calls, through memory and through integers.
//!
//! An inclusion-based points-to analysis that tells fields and calling contexts apart, and ignores the order of
//! instructions, so that what any thread stores at any time is seen by every load.
//!
//! Allocas, `byval` parameters and shared variables are followed as *objects*. All other memory is *anonymous*, and what
//! is read from it is an address from *outside*. An object whose address gets there is *lost*, and joins it.
//!
//! What "outside" can be depends on the kernel, and is its [`World`]. Each kernel is first solved as if it were clean.
//! By induction over a run that is right up to the first leak, which the solution therefore shows. A kernel that reaches
//! one is solved again in a worse world. `docs/soundness.md` has the whole argument.

mod contents;
mod flows;
mod instances;
mod lower;
mod lower_calls;
mod memory;
mod program;
mod reload;
mod solution;
mod solver;
mod targets;

use std::rc::Rc;

pub use solution::{Called, Solution, Solved};
pub use solver::OutOfFuel;
pub use targets::Marks;

use crate::host::Context;
use crate::ir::{Function, Inst, Value};
use crate::target::{Gpu, Memory, Target};
use program::Program;
use solver::Solver;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum World {
    /// No address but a global one leaks, so all from outside are global.
    Clean,
    /// An address from outside may be in any space.
    Leaky,
    /// Besides, unknown code runs, which may use any shared variable.
    Open,
    /// The same, as part of another module's code. What that does with constant addresses is its own affair.
    Elsewhere,
}

impl World {
    fn outside(self) -> Marks {
        Marks::GLOBAL | Marks::ANONYMOUS | if self == Self::Clean { Marks::empty() } else { Marks::FOREIGN }
    }
}

/// Why addresses from outside are not known to be global.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Escape { memory: Option<Memory>, how: Escape, at: Inst },
    Initialiser { memory: Memory, of: Value },
    UnknownCode(Inst),
    UnknownCaller(Function),
    NoLaunchContract,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Escape {
    Stored,
    /// It is an operand of something that we do not follow.
    Computed,
    /// It is passed or returned to unknown code.
    Passed,
    /// Assembly makes it.
    Made,
}

pub fn solve(context: &Context, gpu: Gpu) -> Result<Solution, OutOfFuel> {
    let program = Program::read(context, gpu);
    let lower = |(&function, definition): (&Function, &program::Definition)| {
        Rc::new(lower::lower(&program, Target::of(context, function), function, definition.may_change))
    };
    let flows: Vec<_> = program.definitions.iter().map(lower).collect();

    let in_initialiser = program.initialiser_leak.map(|(memory, of)| Cause::Initialiser { memory, of });
    // Why even the host's pointers may not be global.
    let mut distrust = (!context.options.launch_contract).then_some(Cause::NoLaunchContract).or(in_initialiser);
    loop {
        let host = if distrust.is_some() { World::Leaky } else { World::Clean }.outside();
        let mut solver = Solver::new(context, &program, &flows, host);
        let roots = solve_roots(&mut solver, distrust)?;
        match solver.constant_leak {
            Some(leak) if distrust.is_none() => distrust = Some(leak),
            _ => return Ok(Solution::collect(solver, &roots)),
        }
    }
}

/// An instance that is entered from outside, and why its world is not clean.
type Root = (u32, Option<Cause>);

/// Solves each kernel in the best world that it keeps to, and each function with unknown callers in the open one.
fn solve_roots(solver: &mut Solver, handicap: Option<Cause>) -> Result<Vec<Root>, OutOfFuel> {
    let (mut kernels, mut others) = (Vec::new(), Vec::new());
    for (index, (&function, definition)) in (0..).zip(&solver.program.definitions) {
        if definition.has_unknown_callers {
            let world = if definition.is_only_offered { World::Elsewhere } else { World::Open };
            others.push((solver.add_root(index, world), Some(Cause::UnknownCaller(function))));
        } else if solver.program.gpu.is_kernel(function) {
            kernels
                .push((solver.add_root(index, if handicap.is_some() { World::Leaky } else { World::Clean }), handicap));
        }
    }
    loop {
        solver.run()?;
        let reached = reached_faults(solver);
        let mut settled = true;
        for (root, cause) in &mut kernels {
            let (function, world) = (solver.instances[*root as usize].function, solver.instances[*root as usize].world);
            if let Some((worse, why)) = reached[*root as usize].filter(|fault| fault.0 > world) {
                (*root, *cause, settled) = (solver.add_root(function, worse), Some(why), false);
            }
        }
        if settled {
            kernels.append(&mut others);
            return Ok(kernels);
        }
    }
}

/// For each instance, the worst world that it or a callee makes, and why.
fn reached_faults(solver: &Solver) -> Vec<Option<(World, Cause)>> {
    let mut callers = vec![Vec::new(); solver.instances.len()];
    let (mut open, mut leaky) = (Vec::new(), Vec::new());
    for (id, instance) in solver.instances.iter().enumerate() {
        instance.callees.iter().flatten().for_each(|&callee| callers[callee as usize].push(id));
        let unknown = instance.unknown_calls.first().map(|&site| solver.flows_of(id as u32).sites[site].call.inst());
        open.extend(unknown.map(|call| (id, (World::Open, Cause::UnknownCode(call)))));
        leaky.extend(instance.leak.map(|cause| (id, (World::Leaky, cause))));
    }
    let mut reached = vec![None; solver.instances.len()];
    for mut work in [open, leaky] {
        while let Some((id, fault)) = work.pop() {
            if reached[id].is_none() {
                reached[id] = Some(fault);
                work.extend(callers[id].iter().map(|&caller| (caller, fault)));
            }
        }
    }
    reached
}
