//! The kinds of object, and what is known of one before any access.

use std::fmt;

use crate::analysis::assembly_reach::assembly_reach;
use crate::analysis::offsets::Offsets;
use crate::gpu::{self, Intrinsic, Memory, Runtime, Special};
use crate::host::Context;
use crate::ir::{Argument, Function, Inst, Layout, Linkage, Opcode, Value, Variable};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ObjectKind {
    Stack,
    Variable,
    /// A `byval` parameter: the callee's own copy.
    CopiedArgument,
    /// Whatever any other pointer parameter points to.
    Argument,
    /// From `malloc` or `calloc`.
    Heap,
    /// A kernel's hidden arguments, through one call that gives their address.
    HiddenArguments,
}

/// What an object holds before the module's first write.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Initial {
    Undefined,
    Zero,
    Constant(Value),
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub address: Value,
    pub kind: ObjectKind,
    pub initial: Initial,
    /// Whether its bytes can change only through `address`, and matter only to reads through it. Others can name an
    /// exported variable, for example.
    pub confined: bool,
}

impl Object {
    /// The object that starts at `address`, if there is one.
    pub fn at(address: Value) -> Option<Self> {
        let object = |kind, initial, confined| Some(Self { address, kind, initial, confined });
        if let Some(variable) = address.as_variable() {
            let (initial, confined) = describe(variable);
            return object(ObjectKind::Variable, initial, confined);
        }
        if let Some(parameter) = address.as_argument() {
            address.space().filter(|_| !address.ty().is_vector())?;
            let copied = parameter.attributes().has("byval");
            return object(
                if copied { ObjectKind::CopiedArgument } else { ObjectKind::Argument },
                Initial::Unknown,
                copied,
            );
        }
        if address.is(Opcode::Alloca) {
            return object(ObjectKind::Stack, Initial::Undefined, true);
        }
        address.space()?;
        let call = address.as_call()?;
        if Intrinsic::of(call) == Some(Intrinsic::Instruction(Special::HiddenArguments)) {
            return object(ObjectKind::HiddenArguments, Initial::Unknown, false);
        }
        let Runtime::Allocate { zeroed } = Runtime::of(call)? else { return None };
        object(ObjectKind::Heap, if zeroed { Initial::Zero } else { Initial::Undefined }, true)
    }

    /// The function whose parameter or instruction the address is.
    pub fn function(&self) -> Option<Function> {
        self.address.as_inst().map(Inst::function).or_else(|| self.address.as_argument().map(Argument::function))
    }

    /// Whether `address` is made at most once in a call of its function. In a loop, a pointer that has come through a
    /// phi may be to the object of an earlier round.
    pub fn is_made_once(&self) -> bool {
        self.address.as_inst().is_none_or(|inst| inst.block() == inst.function().entry())
    }

    /// The size in bytes, if it is a constant.
    pub fn size(&self, layout: Layout) -> Option<u64> {
        match self.kind {
            ObjectKind::Stack => layout.alloca_size(self.address.as_inst()?),
            ObjectKind::Variable => {
                layout.alloc_size(self.address.as_variable().filter(|&it| has_own_memory(it))?.value_type())
            }
            ObjectKind::CopiedArgument => layout.alloc_size(self.address.as_argument()?.attributes().ty("byval")?),
            ObjectKind::Heap => {
                self.address.as_call()?.arguments().try_fold(1, |size, factor| factor.as_size()?.checked_mul(size))
            }
            ObjectKind::Argument | ObjectKind::HiddenArguments => None,
        }
    }

    /// Those of `starts` at which `size` bytes fit in the object. An access at any other is undefined.
    pub fn in_bounds(&self, starts: &Offsets, size: u64, layout: Layout) -> Offsets {
        let room = |whole| i64::try_from(whole).ok()?.checked_sub_unsigned(size);
        self.size(layout).and_then(room).map_or_else(|| starts.clone(), |last| starts.within(0, last))
    }

    /// The module's variables, in the order of the text. LLVM's own lists, such as `llvm.used`, are left out.
    pub fn variables<'a>(context: &'a Context) -> impl Iterator<Item = Self> + 'a {
        context.module.variables().filter(|variable| variable.linkage() != Linkage::Appending).filter_map(|variable| {
            let object = Self::at(variable.value())?;
            let is_reached = || !variable.is_immutable() && assembly_reach(context).reaches(variable.global());
            Some(Self { confined: object.confined && !is_reached(), ..object })
        })
    }

    /// A function's parameters and allocations, in the order of the text.
    pub fn within(function: Function) -> impl Iterator<Item = Self> {
        function.arguments().map(Value::from).chain(function.instructions().map(Value::from)).filter_map(Self::at)
    }
}

fn describe(variable: Variable) -> (Initial, bool) {
    let Some(bytes) = variable.definitive_initializer() else { return (Initial::Unknown, false) };
    let initial = match gpu::of(variable.module()).memory_of(variable) {
        _ if bytes.is_undefined() => Initial::Undefined,
        // No launch fills shared memory, whatever the initialiser says.
        Some(Memory::Shared) => Initial::Unknown,
        _ => Initial::Constant(bytes),
    };
    (initial, has_own_memory(variable) && (variable.is_local() || variable.is_immutable()))
}

/// Whether no other name can stand for the variable's bytes. All `extern __shared__` arrays start at one address, an
/// empty array stands for memory of a size chosen elsewhere, and a fixed address can be reached without the name.
pub fn has_own_memory(variable: Variable) -> bool {
    variable.is_final()
        && variable.module().layout().alloc_size(variable.value_type()).is_some_and(|size| size > 0)
        && !variable.has_metadata("absolute_symbol")
}

/// Whether the parameter points to other memory than the caller's operand does.
pub(super) fn is_copied(parameter: Argument) -> bool {
    parameter.attributes().has_any(&["byval", "inalloca", "preallocated"])
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Stack => "stack",
            Self::Variable => "variable",
            Self::CopiedArgument => "byval",
            Self::Argument => "argument",
            Self::Heap => "heap",
            Self::HiddenArguments => "hidden-arguments",
        })
    }
}
