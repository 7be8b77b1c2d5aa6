//! Solves a system of constraints. Nothing here knows IR.

mod contents;
mod contexts;
mod evaluate;
mod launches;
mod memory;
mod objects;
mod state;
mod targets;
#[cfg(test)]
mod tests;

use super::constraints::{BodyId, Entry, Measure, System};
use state::Hypothesis;
pub use state::{CallContext, Fault, LeakKind, OutOfFuel, Solver};
pub use targets::Rules;

/// A context that is entered from unknown code or by a launch, and why unknown memory may hold any address there.
pub type Root = (u32, Option<Fault>);

type Found<'a> = Result<(Solver<'a>, Vec<Root>), OutOfFuel>;

/// `distrust` says why even the host's pointers may not be global.
pub fn solve<'a>(system: &'a System, rules: Rules, measure: Measure<'a>, mut distrust: Option<Fault>) -> Found<'a> {
    loop {
        let host = if distrust.is_some() { Hypothesis::AnySpace } else { Hypothesis::OnlyGlobal };
        let mut solver = Solver::new(system, rules, measure, host);
        solver.fill_tables();
        let roots = solve_roots(&mut solver, distrust)?;
        match solver.constant_leak() {
            Some(leak) if distrust.is_none() => distrust = Some(leak),
            _ => return Ok((solver, roots)),
        }
    }
}

/// Solves each kernel on the strongest hypothesis that it keeps to, and each function with unknown callers on none.
fn solve_roots(solver: &mut Solver, distrust: Option<Fault>) -> Result<Vec<Root>, OutOfFuel> {
    let (mut kernels, mut others) = (Vec::new(), Vec::new());
    for (id, body) in (0..).map(BodyId).zip(&solver.system.bodies) {
        let unknown_caller = Some(Fault::UnknownCaller(id));
        match body.entry {
            Entry::Nobody => {}
            Entry::Launch => kernels.push((solver.add_root(id, solver.host), distrust)),
            Entry::UnknownCode => others.push((solver.add_root(id, Hypothesis::UnknownCode), unknown_caller)),
            Entry::OtherModules => others.push((solver.add_root(id, Hypothesis::OtherModule), unknown_caller)),
        }
    }
    loop {
        solver.run()?;
        let reached = reached_faults(&solver.contexts);
        let mut settled = true;
        for (root, fault) in &mut kernels {
            let CallContext { body, hypothesis, .. } = solver.contexts[*root as usize];
            if let Some((weaker, why)) = reached[*root as usize].filter(|found| found.0 > hypothesis) {
                (*root, *fault, settled) = (solver.add_root(body, weaker), Some(why), false);
            }
        }
        if settled {
            return Ok([kernels, others].concat());
        }
    }
}

/// For each context, the weakest hypothesis that it or a callee needs, and why.
fn reached_faults(contexts: &[CallContext]) -> Vec<Option<(Hypothesis, Fault)>> {
    let mut callers = vec![Vec::new(); contexts.len()];
    let (mut open, mut leaky) = (Vec::new(), Vec::new());
    for (id, context) in contexts.iter().enumerate() {
        context.callees.iter().flatten().for_each(|&callee| callers[callee as usize].push(id));
        let unknown = context.unknown_calls.first().map(|&site| Fault::UnknownCode(context.body, site));
        open.extend(unknown.map(|fault| (id, (Hypothesis::UnknownCode, fault))));
        leaky.extend(context.leak.map(|fault| (id, (Hypothesis::AnySpace, fault))));
    }
    let mut reached = vec![None; contexts.len()];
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
