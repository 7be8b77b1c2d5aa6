//! What the solver found, for the instances that can run.

use std::rc::Rc;

use super::flows::{Callee, Flows};
use super::solver::Solver;
use super::targets::Marks;
use super::{Cause, Root};
use crate::ir::{Call, Function, Value};
use crate::{OrderedMap, OrderedSet};

pub struct Solution {
    /// Each comes after one of its callers.
    pub instances: Vec<Solved>,
    /// The functions in which a budget cost precision.
    pub over_budget: Vec<Function>,
    /// Those in which a set of offsets became a wider range.
    pub coarse: Vec<Function>,
}

/// One function in one calling context.
pub struct Solved {
    pub function: Function,
    pub may_change: bool,
    /// It is entered from outside, so it must keep its name.
    pub is_root: bool,
    /// Why a pointer that is marked foreign may be in any space.
    pub cause: Option<Cause>,
    /// For each of [`Self::calls`].
    pub called: Vec<Called>,
    marks: Vec<Marks>,
    flows: Rc<Flows>,
}

/// What a call runs.
#[derive(Clone, Debug)]
pub enum Called {
    /// That instance.
    Direct(usize),
    /// The general version of one of these functions.
    Indirect(Vec<Function>),
    Unknown,
}

impl Solved {
    /// The calls that are not of intrinsics, assembly or the runtime.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        self.flows.sites.iter().map(|site| site.call)
    }

    /// The function's generic pointers, in the same order for all its instances.
    pub fn pointers(&self) -> impl Iterator<Item = (Value, Marks)> {
        self.flows.pointers.iter().map(|&(value, node)| (value, self.marks[node.0 as usize]))
    }

    /// The address of each generic access, in the same order for all instances of the function.
    pub fn addresses(&self) -> impl Iterator<Item = Marks> {
        self.flows.addresses.iter().map(|node| self.marks[node.0 as usize])
    }

    pub fn instructions(&self) -> usize {
        self.flows.instructions
    }
}

impl Solution {
    pub(super) fn collect(solver: Solver, roots: &[Root]) -> Self {
        let definition = |index: u32| solver.program.definitions.get_index(index as usize).expect("a definition");
        let mut live: OrderedMap<u32, Option<Cause>> = OrderedMap::default();
        let mut instances: Vec<Solved> = Vec::new();
        // One root at a time, so that a helper gets a kernel's cause before that of an exported function.
        for &(root, cause) in roots {
            live.entry(root).or_insert(cause);
            while let Some((&id, &cause)) = live.get_index(instances.len()) {
                let instance = &solver.instances[id as usize];
                let flows = Rc::clone(&solver.flows[instance.function as usize]);
                let mut called = Vec::new();
                for (index, (site, callees)) in flows.sites.iter().zip(&instance.callees).enumerate() {
                    let function = |&callee: &u32| *definition(solver.instances[callee as usize].function).0;
                    called.push(match site.callee {
                        _ if instance.unknown_calls.contains(&index) => Called::Unknown,
                        Callee::Direct(_) => {
                            let entry = live.entry(callees[0]);
                            let index = entry.index();
                            entry.or_insert(cause);
                            Called::Direct(index)
                        }
                        _ => Called::Indirect(callees.iter().map(function).collect()),
                    });
                }
                let (&function, definition) = definition(instance.function);
                let marks = instance.nodes.iter().map(|node| node.marks).collect();
                instances.push(Solved {
                    function,
                    may_change: definition.may_change,
                    is_root: false,
                    cause,
                    called,
                    marks,
                    flows,
                });
            }
        }
        roots.iter().filter_map(|root| live.get_index_of(&root.0)).for_each(|root| instances[root].is_root = true);
        let functions = |indices: &OrderedSet<u32>| indices.iter().map(|&index| *definition(index).0).collect();
        Self { instances, over_budget: functions(&solver.over_budget), coarse: functions(&solver.coarse) }
    }
}
