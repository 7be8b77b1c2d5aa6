//! The one function specialiser: private copies of functions, and other parameters for them.
//!
//! ```text
//! define internal void @f(ptr nonnull %p) {          define internal void @f(ptr addrspace(3) %p) {
//!                                                      %0 = addrspacecast ptr addrspace(3) %p to ptr
//!   store i32 1, ptr %p                        =>      store i32 1, ptr %0
//!   ...                                                ...
//!                                                      %1 = addrspacecast ptr %q to ptr addrspace(3)
//!   call void @f(ptr nonnull %q)                       call void @f(ptr addrspace(3) %1)
//! ```
//!
//! The caller proves that every argument survives the round trip, and then has the pointer rewriter remove the casts.

use super::access::forget_null;
use crate::OrderedSet;
use crate::gpu::Target;
use crate::host::{Change, Context};
use crate::ir::{Argument, Attributes, Builder, Call, Function, Opcode, Slot, Space, Type, Value};

/// Attributes by which a pointer parameter stands for the value behind it.
const PASSED_IN_MEMORY: &[&str] = &["byval", "byref"];
/// Attributes that give a pointer parameter a part in the calling convention.
const ROLES: &[&str] = &["inalloca", "preallocated", "swifterror", "swiftself", "swiftasync", "nest"];

/// LLVM builds the list of all parameters' attributes anew for each one that changes.
const MOST_PARAMETERS: usize = 1024;

/// Whether the function may have another type. This walks the body.
pub fn can_change_signature(function: Function) -> bool {
    function.argument_count() <= MOST_PARAMETERS
        && !function.value_type().is_variadic()
        && !function.calls().any(|call| call.is_must_tail())
}

/// Whether the function [allows another type](can_change_signature), and its parameters other positions.
pub fn can_renumber(function: Function) -> bool {
    can_change_signature(function)
        && !function.has("allocsize")
        && !function.has_metadata("callback")
        && !function.arguments().skip(1).any(|parameter| parameter.attributes().has("sret"))
}

/// Whether a parameter is a plain pointer, which [`retype_parameters`] accepts.
pub fn can_retype(parameter: Argument) -> bool {
    can_be_made_plain(parameter) && !parameter.attributes().has_any(PASSED_IN_MEMORY)
}

/// Whether a parameter is a plain pointer after [`make_plain`].
pub fn can_be_made_plain(parameter: Argument) -> bool {
    parameter.space().is_some() && !parameter.attributes().has_any(ROLES)
}

/// Makes a parameter or an argument that stands for the value behind it a mere address.
pub fn make_plain(attributes: Attributes) {
    PASSED_IN_MEMORY.iter().for_each(|name| _ = attributes.remove(name));
}

/// An internal copy of a function that [allows one](crate::analysis::can_copy). Nothing calls it yet: its own recursive
/// calls still go to the original. Both are [sealed](super::seal).
pub fn private_copy(context: &Context, function: Function) -> Function {
    // Another file may only declare a template, and count on the instance that the calls here would have kept.
    function.keep_symbol();
    let copy = function.duplicate();
    super::seal::mark(copy);
    super::seal::mark_original(function);
    copy.make_local();
    name_as_private(copy, function);
    context.changed(copy, Change::ControlFlow);
    copy
}

/// Names a local function after `original`, which may be itself. No library function has the new name, so `nobuiltin`
/// goes: AMDGPU may lose registers across the call of a local function that has it (see `spacefold-kernel-calls`).
pub fn name_as_private(function: Function, original: Function) {
    function.name_after(original.value(), ".private");
    function.attributes(Slot::Function).remove("nobuiltin");
}

/// Gives pointer parameters the listed spaces, and returns the function that takes the place and name of `function`.
///
/// The function must be local, have only [direct calls](Function::direct_calls) and
/// [allow another type](can_change_signature). Its instructions and its calls stay the same objects; its arguments do
/// not. Each listed parameter is cast to its old type at the entry, and each argument for it just before the call.
pub fn retype_parameters(context: &Context, function: Function, spaces: &[(usize, Space)]) -> Function {
    let calls = function.direct_calls().filter(|_| function.is_local()).expect("a function whose calls are all known");
    let target = Target::of(context, function);
    let mut types: Vec<_> = function.arguments().map(|parameter| parameter.ty()).collect();
    let mut retyped = Vec::new();
    for &(index, space) in spaces {
        assert!(can_retype(function.argument(index)));
        if let Some(old) = types[index].space().filter(|&old| old != space) {
            types[index] = types[index].in_space(space);
            retyped.push((index, space, target.keeps_bits(old, space)));
        }
    }
    if retyped.is_empty() {
        return function;
    }

    let old_type = function.value_type();
    let new = function.move_body(old_type.result().function_of(&types, old_type.is_variadic()));
    let entry = Builder::at_entry(new);
    for (old, parameter) in function.arguments().zip(new.arguments()) {
        parameter.take_name(old.value());
        old.replace_uses_with(entry.cast(Opcode::AddrSpaceCast, parameter.value(), old.ty()));
    }
    for &(index, space, keeps_bits) in &retyped {
        fit_attributes(new.attributes(Slot::Parameter(index)), keeps_bits);
        for call in &calls {
            call.set_operand(index, Builder::before(call.inst()).cast_to_space(call.operand(index), space));
            fit_attributes(call.attributes(Slot::Parameter(index)), keeps_bits);
        }
    }
    calls.iter().for_each(|call| call.set_callee(new));
    retire(context, function, new, calls.iter().map(|call| call.function()));
    new
}

/// What [`replace_parameters`] puts in the place of one parameter.
pub struct Replacement {
    pub index: usize,
    pub types: Vec<Type>,
}

/// Replaces parameters by any number of others, which have no attributes, and returns the function that takes the place
/// and name of `function`. Its only uses as a callee must be `calls`, and it must
/// [allow another type](can_change_signature), or [other positions](can_renumber) if any parameter moves.
///
/// At the entry, `receive` makes the old value from the new parameters. Before each call, `pass` makes the new
/// arguments. Both are told the position in `replacements`.
pub fn replace_parameters(
    context: &Context,
    function: Function,
    calls: &[Call],
    replacements: &[Replacement],
    mut receive: impl FnMut(usize, &Builder, &[Value]) -> Value,
    mut pass: impl FnMut(usize, Call) -> Vec<Value>,
) -> Function {
    let mut replaced = vec![None; function.argument_count()];
    replacements.iter().enumerate().for_each(|(position, new)| replaced[new.index] = Some(position));
    let (mut types, mut from) = (Vec::new(), Vec::new());
    for (old, position) in function.arguments().zip(&replaced) {
        match *position {
            Some(position) => types.extend(&replacements[position].types),
            None => types.push(old.ty()),
        }
        from.resize(types.len(), position.is_none().then(|| old.index()));
    }

    let new = function.move_body(function.value_type().result().function_of(&types, false));
    new.reorder_attributes(&from);
    let entry = Builder::at_entry(new);
    let mut parameters = new.arguments().map(Value::from);
    for (old, position) in function.arguments().zip(&replaced) {
        let count = position.map_or(1, |position| replacements[position].types.len());
        let own: Vec<_> = parameters.by_ref().take(count).collect();
        let value = position.map_or_else(|| own[0], |position| receive(position, &entry, &own));
        value.take_name(old.value());
        old.replace_uses_with(value);
    }
    let callers: Vec<_> = calls.iter().map(|call| call.function()).collect();
    for &call in calls {
        let passed = |(old, position): (Value, &Option<usize>)| position.map_or_else(|| vec![old], |at| pass(at, call));
        let arguments: Vec<_> = call.arguments().zip(&replaced).flat_map(passed).collect();
        call.rebuild(new, &arguments, &from);
    }
    retire(context, function, new, callers.into_iter());
    new
}

/// Gives a function more parameters, which have no attributes, and returns the one that takes its place and name. It
/// must be one that [`retype_parameters`] accepts. Before each call, `pass` makes the new arguments.
pub fn append_parameters(
    context: &Context,
    function: Function,
    types: &[Type],
    mut pass: impl FnMut(Call) -> Vec<Value>,
) -> Function {
    let calls = function.direct_calls().filter(|_| function.is_local()).expect("a function whose calls are all known");
    let types = Vec::from_iter(function.arguments().map(|it| it.ty()).chain(types.iter().copied()));
    let from = Vec::from_iter((0..types.len()).map(|index| (index < function.argument_count()).then_some(index)));
    let new = function.move_body(function.value_type().result().function_of(&types, false));
    for (old, parameter) in function.arguments().zip(new.arguments()) {
        parameter.take_name(old.value());
        old.replace_uses_with(parameter.value());
    }
    let callers = Vec::from_iter(calls.iter().map(|call| call.function()));
    for call in calls {
        call.rebuild(new, &[call.arguments().collect(), pass(call)].concat(), &from);
    }
    retire(context, function, new, callers.into_iter());
    new
}

/// Erases a function whose body and calls have moved to `new`.
fn retire(context: &Context, old: Function, new: Function, callers: impl Iterator<Item = Function>) {
    // Metadata may still name it.
    old.replace_uses_with(new.value());
    context.erase_function(old);
    context.changed(new, Change::ControlFlow);
    for caller in callers.collect::<OrderedSet<_>>() {
        context.changed(caller, Change::Instructions);
    }
}

/// Removes the attributes that may not hold of a pointer in another space.
pub fn fit_attributes(attributes: Attributes, keeps_bits: bool) {
    attributes.remove("returned");
    if !keeps_bits {
        // Null is aligned only where it is zero.
        if !attributes.has("nonnull") && !attributes.has("dereferenceable") {
            attributes.remove("align");
        }
        forget_null(attributes);
    }
}
