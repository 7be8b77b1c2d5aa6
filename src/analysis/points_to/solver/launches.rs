//! Each launch has shared memory of its own, so what one kernel does with a variable cannot matter to another.

use crate::analysis::points_to::constraints::{Body, BodyId, Callee, Constraint, Entry, Source, System};
use crate::{Set, reach};

pub struct Launches {
    /// The shared variables that a helper names. A helper's context may serve many kernels.
    named_by_helpers: Set<usize>,
    /// The helpers that name one, and all that may call those.
    sharing: Set<BodyId>,
}

fn shared_variables(body: &Body) -> impl Iterator<Item = usize> {
    body.constraints.iter().filter_map(|constraint| match *constraint {
        Constraint::Seed { source: Source::Shared(index), .. } => Some(index),
        _ => None,
    })
}

impl Launches {
    pub fn of(system: &System) -> Self {
        let (mut callers, mut first) = (vec![Vec::new(); system.bodies.len()], Vec::new());
        let mut named_by_helpers = Set::default();
        for (id, body) in (0..).map(BodyId).zip(&system.bodies) {
            for site in &body.sites {
                match site.callee {
                    Callee::Direct(callee) => callers[callee.0 as usize].push(id),
                    _ => first.push(id),
                }
            }
            for variable in shared_variables(body).filter(|_| body.entry != Entry::Launch) {
                named_by_helpers.insert(variable);
                first.push(id);
            }
        }
        Self { named_by_helpers, sharing: reach(first, |id| callers[id.0 as usize].iter().copied()).collect() }
    }

    /// `body`, if it is a kernel in whose launch no other function names the variable.
    pub fn owner(&self, variable: usize, body: BodyId) -> Option<BodyId> {
        Some(body).filter(|body| !(self.named_by_helpers.contains(&variable) && self.sharing.contains(body)))
    }
}
