//! The kinds of object, and what is known of one before any access.

use std::fmt;

use crate::ir::{Argument, Call, Function, Module, Opcode, Slot, Value, Variable};
use crate::target::{Gpu, Memory};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Stack,
    Variable,
    /// A `byval` parameter: the callee's own copy.
    CopiedArgument,
    /// Whatever any other pointer parameter points to.
    Argument,
    /// From `malloc` or `calloc`.
    Heap,
    /// AMDGPU's hidden kernel arguments, through one call of `llvm.amdgcn.implicitarg.ptr`.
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
    pub kind: Kind,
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
            return object(Kind::Variable, initial, confined);
        }
        if let Some(parameter) = address.as_argument() {
            address.space().filter(|_| !address.ty().is_vector())?;
            let copied = parameter.attributes().has("byval");
            return object(if copied { Kind::CopiedArgument } else { Kind::Argument }, Initial::Unknown, copied);
        }
        if address.is(Opcode::Alloca) {
            return object(Kind::Stack, Initial::Undefined, true);
        }
        address.space()?;
        let call = address.as_call()?;
        if call.intrinsic() == Some("llvm.amdgcn.implicitarg.ptr") {
            return object(Kind::HiddenArguments, Initial::Unknown, false);
        }
        match (runtime_name(call)?.as_str(), call.argument_count()) {
            ("malloc", 1) => object(Kind::Heap, Initial::Undefined, true),
            ("calloc", 2) => object(Kind::Heap, Initial::Zero, true),
            _ => None,
        }
    }

    /// The module's variables, in the order of the text. LLVM's own lists, such as `llvm.used`, are left out.
    pub fn variables(module: Module) -> impl Iterator<Item = Self> {
        let is_list = |variable: &Variable| variable.linkage() == crate::ir::Linkage::Appending;
        module.variables().filter(move |variable| !is_list(variable)).filter_map(|variable| Self::at(variable.value()))
    }

    /// A function's parameters and allocations, in the order of the text.
    pub fn within(function: Function) -> impl Iterator<Item = Self> {
        function.arguments().map(Value::from).chain(function.instructions().map(Value::from)).filter_map(Self::at)
    }
}

fn describe(variable: Variable) -> (Initial, bool) {
    let module = variable.module();
    let Some(bytes) = variable.definitive_initializer() else { return (Initial::Unknown, false) };
    let memory = Gpu::of(module).zip(variable.space()).and_then(|(gpu, space)| gpu.memory(space));
    let initial = match memory {
        _ if bytes.is_undefined() => Initial::Undefined,
        // No launch fills shared memory, whatever the initialiser says.
        Some(Memory::Shared) => Initial::Unknown,
        _ => Initial::Constant(bytes),
    };
    // An empty array stands for memory of a size chosen elsewhere, and a fixed address can be reached without the name.
    let is_own = module.layout().alloc_size(variable.value_type()).is_some_and(|size| size > 0)
        && !variable.has_metadata("absolute_symbol");
    (initial, is_own && (variable.is_local() || variable.is_immutable()))
}

/// The name of the C library function that a call may be taken for.
pub(super) fn runtime_name(call: Call) -> Option<String> {
    let callee = call.callee().filter(|callee| callee.is_declaration() && callee.intrinsic().is_none())?;
    (call.is_plain() && !call.has(Slot::Function, "nobuiltin")).then(|| callee.name())
}

/// Whether the parameter points to other memory than the caller's operand does.
pub(super) fn is_copied(parameter: Argument) -> bool {
    ["byval", "inalloca", "preallocated"].iter().any(|name| parameter.attributes().has(name))
}

impl fmt::Display for Kind {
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
