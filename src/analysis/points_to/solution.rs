//! Runs the solver on a module's constraints, and puts what it finds for the contexts that can run in terms of the IR.

use std::rc::Rc;

use super::constraints::{BodyId, Callee};
use super::generate::{Generated, Origins};
use super::solver::{self, Fault, LeakKind, OutOfFuel, Rules};
use super::spaces::SpaceSet;
use crate::gpu::{GpuRef, Memory};
use crate::host::Context;
use crate::ir::{Call, Function, Inst, Space, Value};
use crate::{OrderedMap, OrderedSet};

pub struct Solution {
    /// Each comes after one of its callers.
    pub contexts: Vec<Solved>,
    /// The functions in which a budget cost precision.
    pub over_budget: OrderedSet<Function>,
    /// Those in which a set of offsets became a wider range.
    pub coarse: OrderedSet<Function>,
}

/// One function in one calling context.
pub struct Solved {
    pub function: Function,
    /// It is launched, or called by unknown code, so it must keep its name.
    pub is_root: bool,
    /// Why a pointer from unknown memory may be in any space.
    pub cause: Option<Cause>,
    /// The calls that are not of intrinsics, assembly or the runtime.
    pub calls: Vec<(Call, Called)>,
    spaces: Vec<SpaceSet>,
    origins: Rc<Origins>,
}

/// What a call runs.
#[derive(Clone, Debug)]
pub enum Called {
    /// That context.
    Direct(usize),
    /// The general version of one of these functions.
    Indirect(Vec<Function>),
    Unknown,
}

/// Why addresses from unknown memory are not known to be global.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Leak { memory: Option<Memory>, how: LeakKind, at: Inst },
    Initialiser { memory: Memory, of: Value },
    UnknownCode(Call),
    UnknownCaller(Function),
    NoLaunchContract,
}

impl Solved {
    pub fn may_change(&self) -> bool {
        self.origins.may_change
    }

    /// The function's generic pointers, in the same order for all its contexts.
    pub fn pointers(&self) -> impl Iterator<Item = (Value, SpaceSet)> {
        self.origins.pointers.iter().map(|&(value, node)| (value, self.spaces[node.0 as usize]))
    }

    /// The address of each generic access, in the same order for all contexts of the function.
    pub fn addresses(&self) -> impl Iterator<Item = SpaceSet> {
        self.origins.addresses.iter().map(|node| self.spaces[node.0 as usize])
    }

    /// For each call, the context that it runs, if it is direct.
    pub fn callees(&self) -> impl Iterator<Item = (Call, usize)> {
        self.calls
            .iter()
            .filter_map(|(call, called)| if let Called::Direct(id) = *called { Some((*call, id)) } else { None })
    }
}

pub fn solve(context: &Context, gpu: GpuRef) -> Result<Solution, OutOfFuel> {
    let (generated, options) = (Generated::of(context, gpu), context.options);
    let in_initialiser = generated.initialiser_leak.map(|(memory, of)| Cause::Initialiser { memory, of });
    let distrust = (!options.launch_contract).then_some(Cause::NoLaunchContract).or(in_initialiser);
    let word = u64::from(context.module.layout().pointer_bits(Space::GENERIC) / 8);
    let rules = Rules { features: gpu.features(), word, options: *options, notes_coarse: context.wants_remarks() };
    let measure = |body, position| generated.measure(context, body, position);
    let (solver, roots) = solver::solve(&generated.system, rules, &measure, distrust.map(|_| Fault::Host))?;

    let origins = |body: BodyId| &generated.origins[body.0 as usize];
    let explain = |fault| match fault {
        Fault::Host => distrust,
        Fault::Leak(memory, how, body, position) => {
            Some(Cause::Leak { memory, how, at: origins(body).constraints[position].0 })
        }
        Fault::UnknownCode(body, site) => Some(Cause::UnknownCode(origins(body).calls[site])),
        Fault::UnknownCaller(body) => Some(Cause::UnknownCaller(origins(body).function)),
    };
    let mut live: OrderedMap<u32, Option<Cause>> = OrderedMap::default();
    let mut contexts: Vec<Solved> = Vec::new();
    // One root at a time, so that a helper gets a kernel's cause before that of an exported function.
    for &(root, fault) in &roots {
        live.entry(root).or_insert(fault.and_then(explain));
        while let Some((&id, &cause)) = live.get_index(contexts.len()) {
            let found = &solver.contexts[id as usize];
            let function = |&callee: &u32| origins(solver.contexts[callee as usize].body).function;
            let mut called = |site: usize| match solver.body_of(id).sites[site].callee {
                _ if found.unknown_calls.contains(&site) => Called::Unknown,
                Callee::Direct(_) => {
                    let entry = live.entry(found.callees[site][0]);
                    let index = entry.index();
                    entry.or_insert(cause);
                    Called::Direct(index)
                }
                _ => Called::Indirect(found.callees[site].iter().map(function).collect()),
            };
            let origins = Rc::clone(origins(found.body));
            let calls = origins.calls.iter().enumerate().map(|(site, &call)| (call, called(site))).collect();
            let (function, spaces) = (origins.function, found.nodes.iter().map(|it| it.spaces).collect());
            contexts.push(Solved { function, is_root: false, cause, calls, spaces, origins });
        }
    }
    roots.iter().filter_map(|root| live.get_index_of(&root.0)).for_each(|root| contexts[root].is_root = true);
    let functions = |bodies: &OrderedSet<BodyId>| bodies.iter().map(|&body| origins(body).function).collect();
    Ok(Solution { contexts, over_budget: functions(&solver.over_budget), coarse: functions(&solver.coarse) })
}
