//! Tells the functions that LLVM's own inference will finish from those that need the whole module, in one cheap walk.
//! About half of all real modules have none of the latter.

use crate::Map;
use crate::analysis::{Derivation, Linear, addresses, unnamed_addresses};
use crate::gpu::{Intrinsic, Memory, Target};
use crate::ir::{Function, Opcode, Space, Value};

/// The most uses of a number that are looked at.
const MOST_CASTS: usize = 16;

/// A wrong "no" costs only precision: the function compiles as it would without the plugin.
pub fn needs_work(target: &Target, function: Function) -> bool {
    let mut spaces = Map::default();
    function.instructions().any(|inst| {
        let tested = inst.as_call().filter(|&call| Intrinsic::of(call) == Some(Intrinsic::Query));
        let mut tested = tested.into_iter().flat_map(|call| target.analyses.flat_operands(call));
        if tested.any(|index| evident_space(inst.operand(index), target, &mut spaces).is_none())
            || !unnamed_addresses(inst, target.gpu).is_empty()
        {
            return true;
        }
        addresses(inst).into_iter().filter(|address| inst.operand(address.index).space() == target.flat).any(
            |address| {
                // AMDGPU's inference has run by now, and NVPTX's leaves scoped atomics.
                let is_handled =
                    target.features.infers_spaces_late && !(address.operation.atomic && inst.is(Opcode::Call));
                let space =
                    is_handled.then(|| evident_space(inst.operand(address.index), target, &mut spaces)).flatten();
                let fits = |space| {
                    target.memory(space) == Some(Memory::Parameter)
                        || target.supports(inst, address.operation, space).is_ok()
                };
                !space.is_some_and(fits)
            },
        )
    })
}

/// The space of all the roots of `address`. `known` holds the answers so far, and is spoilt if there is none.
fn evident_space(address: Value, target: &Target, known: &mut Map<Value, Option<Space>>) -> Option<Space> {
    let (mut web, mut work, mut found) = (Vec::new(), vec![address], None);
    while let Some(pointer) = work.pop() {
        let space = match known.get(&pointer) {
            Some(&space) => space,
            None if pointer.space() != target.flat => pointer.space(),
            None => {
                known.insert(pointer, None);
                web.push(pointer);
                match Derivation::of(pointer, target) {
                    Derivation::Root => Some(root_space(pointer, target)?),
                    // LLVM 22's NVPTX back end crashes when it infers through a mask of a kernel argument.
                    Derivation::Mask => return None,
                    Derivation::Cast(source) => {
                        work.push(source);
                        None
                    }
                    derivation => {
                        work.extend(derivation.operands().map(|index| pointer.operand(index)));
                        None
                    }
                }
            }
        };
        if space.is_some_and(|space| *found.get_or_insert(space) != space) {
            return None;
        }
    }
    known.extend(web.into_iter().map(|pointer| (pointer, found)));
    found
}

fn root_space(root: Value, target: &Target) -> Option<Space> {
    let gpu = target.gpu;
    if root.as_argument().is_some_and(|parameter| gpu.is_in_parameter_memory(parameter)) {
        gpu.space(Memory::Parameter)
    } else if root.as_variable().is_some() || is_marked_by_the_back_end(root, target) {
        gpu.space(Memory::Global)
    } else {
        target.analyses.assumed_space(root)
    }
}

/// For CUDA, NVPTX takes a pointer in a kernel's parameter for global, and also a number there that is only made a pointer.
fn is_marked_by_the_back_end(root: Value, target: &Target) -> bool {
    let passed = if root.is(Opcode::IntToPtr) { root.operand(0) } else { root };
    let is_passed = match passed.is(Opcode::Load) {
        true => Linear::indexed(passed.operand(0), target.layout).base.as_argument().is_some_and(|parameter| {
            target.gpu.is_in_parameter_memory(parameter) && parameter.attributes().has("readonly")
        }),
        false => passed != root && passed.as_argument().is_some() && target.is_in_kernel(),
    };
    let is_only_cast = || passed.first_uses(MOST_CASTS).iter().all(|at| at.user.is(Opcode::IntToPtr));
    let is_cuda = || target.features.infers_spaces_late && !target.analyses.function().module().is_for_nvcl();
    is_passed && (passed == root || is_only_cast()) && is_cuda()
}
