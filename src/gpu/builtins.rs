//! What an intrinsic or a runtime function does with its pointers, and whether it runs code.
//!
//! They are known by name, as their attributes mislead: `llvm.nvvm.mapa` claims not to capture its operand, and
//! `__kmpc_alloc_shared` looks like `malloc` and returns shared memory.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    Memory(MemIntrinsic),
    LifetimeStart,
    LifetimeEnd,
    /// Neither accesses memory for the program nor gives an address away.
    Inert,
    /// The same, but it looks at the address itself.
    Query,
    /// Returns its first argument.
    Identity,
    /// Returns its first argument as another lane has it.
    FromAnotherLane,
    /// `llvm.ptrmask`.
    Mask,
    Trap,
    /// Runs other code, or reads the registers that generic addresses are made from.
    UnknownCode,
    /// One of a GPU's own that is none of the above. It is an instruction, whatever its attributes.
    Instruction(Special),
    /// Any other. It can do no more than its attributes and operands allow.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemIntrinsic {
    Copy,
    Move,
    Fill,
    MaskedLoad,
    MaskedStore,
    Gather,
    Scatter,
}

/// What a pass may need to know of a GPU's instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Special {
    Nothing,
    /// An atomic on its first argument that exists only for generic addresses.
    ScopedAtomic,
    /// Accesses memory through its first argument, which [can name a space](super::interface::Gpu::name_space).
    TakesAnySpace,
    /// Shows its operand to the other blocks of a cluster, and returns an address of theirs.
    MapsToCluster,
    /// Reads the hardware register that the low six bits of its operand name. The given one holds the windows' bases.
    ReadsRegister(i64),
    /// Gives a thread's index in its block or warp.
    ThreadIndex,
    /// Gives a block's index, or the size of a block or of the grid.
    BlockCoordinate,
    /// Gives the offset of the dynamic shared memory.
    DynamicSharedStart,
    /// These four give the address of that.
    HiddenArguments,
    KernelArguments,
    DispatchPacket,
    Queue,
}

/// The few functions of the device runtimes that are trusted without a body.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Runtime {
    /// Returns a block of the device heap, whose size is the product of the arguments.
    Allocate {
        zeroed: bool,
    },
    Free,
    /// Keeps no pointer where device code could find it, writes nothing that it can read, and calls none of it.
    Inert,
}

impl Intrinsic {
    /// Whether it is a `memcpy` or a `memmove`.
    pub fn is_transfer(self) -> bool {
        matches!(self, Self::Memory(MemIntrinsic::Copy | MemIntrinsic::Move))
    }

    /// Whether it is one of those or a `memset`. Its third argument is then its length.
    pub fn has_length(self) -> bool {
        self.is_transfer() || self == Self::Memory(MemIntrinsic::Fill)
    }

    pub fn is_lifetime(self) -> bool {
        matches!(self, Self::LifetimeStart | Self::LifetimeEnd)
    }

    /// Whether it touches none of the program's memory, whatever its attributes say.
    pub fn leaves_memory_alone(self) -> bool {
        self.is_lifetime()
            || matches!(self, Self::Inert | Self::Query | Self::Identity | Self::FromAnotherLane | Self::Mask)
    }
}
