//! The answers that are plain data: for a vendor, and for one of its processors.

use std::fmt;

use super::occupancy::Calibration;

/// A kind of memory, whatever its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Memory {
    Global,
    /// A block's memory: LDS on AMDGPU.
    Shared,
    /// Memory that no kernel writes. On AMDGPU it is a view of global memory, and holds the kernel arguments.
    Constant,
    /// A thread's stack: private memory on AMDGPU.
    Local,
    /// An NVPTX kernel's parameters.
    Parameter,
    /// The shared memory of all blocks of an NVPTX cluster.
    Cluster,
}

/// What holds for all of a vendor's processors.
pub struct Features {
    /// The numbers of the spaces that a generic address can reach. The first row for a memory is its usual space.
    pub spaces: &'static [(u32, Memory)],
    /// The constraints by which inline assembly takes a register of so many bits.
    pub register_constraints: &'static [(u64, &'static str)],
    pub calibration: Calibration,
    /// Where a table is fastest when threads read different entries.
    pub table_memory: Memory,
    /// The attribute with which a kernel takes a parameter in memory, and the memory that its address then names.
    pub parameter_in_memory: (&'static str, Option<Memory>),
    /// The attribute that says that such a parameter is never written, where the back end would otherwise copy it.
    pub parameter_in_place: Option<&'static str>,
    /// The function attributes that a new cast to or from shared or stack memory may make false.
    pub promises_of_no_casts: &'static [&'static str],
    /// The same for a new use of a shared variable.
    pub promises_of_no_shared_variables: &'static [&'static str],
    /// Constant memory is a view of global memory.
    pub constant_is_global: bool,
    /// Casts take null to the other space's null and back. Otherwise they only add or subtract a base.
    pub casts_keep_null: bool,
    /// The first stack or shared object lies at the very start of its window, which is all that 32 bits can name.
    pub stack_starts_its_window: bool,
    /// An alloca is a generic pointer, which only the back end finds to be on the stack.
    pub has_generic_allocas: bool,
    /// LLVM's own inference runs in the back end, and so after us.
    pub infers_spaces_late: bool,
    /// The stack's instructions take their base as unsigned.
    pub has_unsigned_stack_offsets: bool,
    /// Volatile accesses have a form in each space that LLVM does not admit to.
    pub has_hidden_volatile_forms: bool,
    /// A load that is skipped by a branch becomes one instruction with a predicate.
    pub predicates_loads: bool,
    /// The lanes of a warp take turns when they read different addresses of constant or parameter memory.
    pub serialises_constant_reads: bool,
    /// The back end may read global memory at a uniform address through a cache that is not coherent.
    pub has_scalar_loads: bool,
    /// The back end erases a long `memmove` between two spaces.
    pub drops_moves_between_spaces: bool,
    /// The back end sinks a load below a barrier, as it does below any `fence`.
    pub barriers_are_no_stores: bool,
    /// The back end makes a loop over bytes of a long copy or fill, and accesses of at most 8 bytes of a short one.
    pub copies_bytewise: bool,
    /// The back end reads a kernel's `noalias readonly` arguments through a cache that is not coherent.
    pub has_read_only_loads: bool,
    /// LLVM's inliner gives a call no credit for the stack objects that it is passed.
    pub inlines_without_regard_to_stack: bool,
    /// Files are linked as machine code, so the link fails if a callee has more registers than its kernel may.
    pub links_machine_code: bool,
    /// A private function saves registers on the stack only if one of its calls is marked `tail`.
    pub tail_calls_cost_stack: bool,
    /// The runtime sets up [hidden arguments](super::hidden) unless a kernel renounces them.
    pub has_hidden_arguments: bool,
}

impl Features {
    /// The answers for a target that is no GPU.
    pub(super) const NONE: Self = Self {
        spaces: &[],
        register_constraints: &[],
        calibration: Calibration { base: 0, percent: 100, keeps_uniform_values_apart: false },
        table_memory: Memory::Global,
        parameter_in_memory: ("byval", None),
        parameter_in_place: None,
        promises_of_no_casts: &[],
        promises_of_no_shared_variables: &[],
        constant_is_global: false,
        casts_keep_null: false,
        stack_starts_its_window: false,
        has_generic_allocas: true,
        infers_spaces_late: false,
        has_unsigned_stack_offsets: false,
        has_hidden_volatile_forms: false,
        predicates_loads: false,
        serialises_constant_reads: false,
        has_scalar_loads: false,
        drops_moves_between_spaces: false,
        barriers_are_no_stores: false,
        copies_bytewise: false,
        has_read_only_loads: false,
        inlines_without_regard_to_stack: false,
        links_machine_code: false,
        tail_calls_cost_stack: false,
        has_hidden_arguments: false,
    };

    /// Whether the generic addresses of that memory are global ones too. Only those may lie in a table, or be left in
    /// memory for a later launch, at no cost to the launch contract.
    pub fn is_part_of_global(&self, memory: Memory) -> bool {
        memory == Memory::Global || (memory == Memory::Constant && self.constant_is_global)
    }
}

/// What depends on a function's `target-cpu` and `target-features`. Each default is the cautious answer, which a
/// processor that is not known gets, as does a function that names none.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Subtarget {
    /// A generic address on the stack always names the stack of the thread that uses it.
    pub stack_is_per_lane: bool,
    /// A kernel can make a generic pointer to its parameters.
    pub can_take_parameter_address: bool,
    /// Code finds shared and private memory in the generic space without the queue pointer.
    pub has_aperture_registers: bool,
    /// A trap finds its queue without the queue pointer.
    pub trap_finds_its_queue: bool,
    /// The back end compiles `atomicrmw usub_sat` on shared memory.
    pub has_shared_saturating_subtraction: bool,
}

impl fmt::Display for Memory {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&if *self == Self::Local { "stack".to_owned() } else { format!("{self:?}").to_lowercase() })
    }
}
