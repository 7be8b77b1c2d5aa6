//! The questions that a vendor answers. The default answers are those of a target that is no GPU.

use super::assembly::Assembly;
use super::builtins::Intrinsic;
use super::features::{Features, Memory, Subtarget};
use super::occupancy::RegisterFile;
use super::operations::{Operation, Unsupported};
use crate::ir::{Argument, Builder, Call, Function, InlineAsm, Inst, Module, Slot, Space, Value};

pub type GpuRef = &'static dyn Gpu;

pub trait Gpu: Sync {
    fn features(&self) -> &'static Features;

    fn parse_subtarget(&self, _cpu: &str, _features: &str) -> Subtarget {
        Subtarget::default()
    }

    fn is_kernel(&self, _: Function) -> bool {
        false
    }

    /// Whether the function is started by a driver, and not called: a kernel or a graphics shader.
    fn is_entry_point(&self, function: Function) -> bool {
        self.is_kernel(function)
    }

    /// What one of the vendor's own intrinsics does, by its name without `llvm.`. Any other has no answer.
    fn classify(&self, _name: &str) -> Option<Intrinsic> {
        None
    }

    /// The vendor's own runtime functions that are [inert](super::Runtime::Inert).
    fn inert_functions(&self) -> &'static [&'static str] {
        &[]
    }

    /// What a piece of inline assembly can do. The default is anything.
    fn read_assembly(&self, _: &InlineAsm) -> Assembly {
        Assembly { calls: true, makes: vec![None], defines_a_name: true, ..Assembly::default() }
    }

    /// Why an access that compiles with a generic address would not compile, or not mean the same, in that space.
    fn lacks(&self, _access: Inst, _: Operation, _: Space, _: Subtarget) -> Option<Unsupported> {
        None
    }

    /// Whether the back end refuses or misreads casts between that memory and the generic space in this module.
    fn refuses_casts(&self, _: Module, _: Memory) -> bool {
        false
    }

    /// Whether the shared variables have been packed together already, for instructions but not for initialisers.
    fn has_laid_out_shared_memory(&self, _: Module) -> bool {
        false
    }

    /// The registers that a function's processor and launch bounds give it.
    fn register_file(&self, _: Function) -> Option<RegisterFile> {
        None
    }

    /// Builds a [scoped atomic](super::Special::ScopedAtomic) anew, on an address in a specific space.
    fn rebuild_atomic(&self, _atomic: Call, _pointer: Value) -> Option<Inst> {
        None
    }

    /// Whether inline assembly, or an intrinsic that [takes any space](super::Special::TakesAnySpace), has a form for
    /// an argument that is an address in that memory.
    fn can_name_space(&self, _: Call, _index: usize, _: Memory) -> bool {
        false
    }

    /// Gives it that form, and returns the call that now does the work.
    fn name_space(&self, _: Call, _index: usize, _pointer: Value) -> Option<Inst> {
        None
    }

    /// Whether the symbol is one of the functions by which clang's headers make an atomic that is documented as relaxed.
    fn wraps_a_relaxed_atomic(&self, _symbol: &str) -> bool {
        false
    }

    /// Builds a test of whether a generic address is in that memory, if it has a window of its own.
    fn is_in(&self, _: &Builder, _address: Value, _: Memory) -> Option<Value> {
        None
    }

    /// Limits a helper's registers to those with which so many warps run, and says whether it could.
    fn ask_for_warps(&self, _helper: Function, _warps: u64) -> bool {
        false
    }

    /// Builds a copy of an integer that no part of LLVM takes for the original, and that costs no instruction.
    fn opaque_copy(&self, _: &Builder, _: Value) -> Option<Value> {
        None
    }

    /// Builds a zero of 32 bits that the back end does not take to be the same in all lanes, if that matters to it.
    fn divergent_zero(&self, _: &Builder, _: Module) -> Option<Value> {
        None
    }
}

impl dyn Gpu {
    /// Whether the target is a GPU at all.
    pub fn exists(&self) -> bool {
        !self.features().spaces.is_empty()
    }

    /// The memory of a space. The generic space has none, nor do those that no generic address can reach.
    pub fn memory(&self, space: Space) -> Option<Memory> {
        self.features().spaces.iter().find(|row| row.0 == space.0).map(|row| row.1)
    }

    /// The memory that a pointer's type names.
    pub fn memory_of(&self, pointer: impl Into<Value>) -> Option<Memory> {
        self.memory(pointer.into().space()?)
    }

    pub fn space(&self, memory: Memory) -> Option<Space> {
        self.features().spaces.iter().find(|row| row.1 == memory).map(|row| Space(row.0))
    }

    /// Whether the generic addresses of that space are global ones too.
    pub fn is_global(&self, space: Space) -> bool {
        self.memory(space).is_some_and(|memory| self.features().is_part_of_global(memory))
    }

    /// Whether this is a kernel's `byval` parameter that lies in a memory of its own.
    pub fn is_in_parameter_memory(&self, parameter: Argument) -> bool {
        self.space(Memory::Parameter).is_some()
            && self.is_kernel(parameter.function())
            && parameter.attributes().has("byval")
    }

    pub fn subtarget(&self, function: Function) -> Subtarget {
        let text = |name| function.attributes(Slot::Function).text(name).unwrap_or_default();
        self.parse_subtarget(&text("target-cpu"), &text("target-features"))
    }
}
