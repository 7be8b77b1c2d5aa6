//! Which addresses can only be in known objects. The access analysis goes the other way, and cannot tell.

use super::known::Known;
use crate::analysis::{Object, ObjectKind, assembly_reach};
use crate::host::Context;
use crate::ir::{Argument, Call, Opcode, Value};
use crate::{Map, Set, reach};

/// The pointers, among `addresses` and their sources, that may be in an object which does not list each access.
pub fn maybe_foreign(context: &Context, addresses: impl Iterator<Item = Value>, objects: &[Known]) -> Set<Value> {
    let mut pending: Vec<_> = addresses.collect();
    if pending.is_empty() {
        return Set::default();
    }
    let lists_each = |known: &&Known| !known.accesses.list.iter().any(|access| access.merged);
    let mut seen: Set<Value> = objects.iter().filter(lists_each).map(|known| known.object.address).collect();
    let mut derived: Map<Value, Vec<Value>> = Map::default();
    let mut unexplained = Vec::new();
    while let Some(pointer) = pending.pop() {
        if !seen.insert(pointer) {
            continue;
        }
        let is_called_by_name = |it: Argument| assembly_reach(context).names(it.function().global());
        match sources(pointer).filter(|_| !pointer.as_argument().is_some_and(is_called_by_name)) {
            Some(sources) => {
                sources.iter().for_each(|&source| derived.entry(source).or_default().push(pointer));
                pending.extend(sources);
            }
            None => unexplained.push(pointer),
        }
    }
    reach(unexplained, |pointer| derived.remove(&pointer).unwrap_or_default()).collect()
}

/// The parameters that `addresses` may be computed from, in their own functions and in the callers of those.
pub fn parameters_behind(addresses: Vec<Value>) -> Vec<Argument> {
    reach(addresses, |pointer| sources(pointer).unwrap_or_default()).filter_map(Value::as_argument).collect()
}

/// All that a pointer can be computed from, by steps that the access analysis follows too.
fn sources(pointer: Value) -> Option<Vec<Value>> {
    if let Some(parameter) = pointer.as_argument() {
        return operands_for(parameter);
    }
    match pointer.operator() {
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::BitCast) => Some(vec![pointer.operand(0)]),
        Some(Opcode::Select) => Some(pointer.operands().skip(1).collect()),
        Some(Opcode::Phi) => Some(pointer.operands().collect()),
        _ => pointer.is_poison().then(Vec::new),
    }
}

/// What each call passes, if all calls are known.
fn operands_for(parameter: Argument) -> Option<Vec<Value>> {
    let (function, index) = (parameter.function(), parameter.index());
    if !function.is_local() || !function.is_used() || Object::at(parameter.value())?.kind != ObjectKind::Argument {
        return None;
    }
    let passed = |call: Call| call.byval_type(index).is_none().then(|| call.operand(index));
    function.uses_as_calls()?.into_iter().map(passed).collect()
}
