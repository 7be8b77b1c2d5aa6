//! AMDGPU inputs that a function can renounce with an `amdgpu-no-*` attribute, and the block of
//! hidden arguments. The offsets are those of LLVM's AMDGPU guide.

use super::memory::{GENERIC, SHARED, STACK};
use crate::abi::is_kernel;
use crate::job::Launch;
use crate::llvm::{Opcode, Place, Value, ValueKind};
use std::ops::Range;

/// Each input's name after `amdgpu-no-`, and the intrinsic that reads it after `llvm.amdgcn.`.
const INPUTS: [(&str, &str); 11] = [
    ("implicitarg-ptr", "implicitarg.ptr"),
    ("queue-ptr", "queue.ptr"),
    ("flat-scratch-init", ""),
    ("dispatch-ptr", "dispatch.ptr"),
    ("dispatch-id", "dispatch.id"),
    ("workitem-id-x", "workitem.id.x"),
    ("workitem-id-y", "workitem.id.y"),
    ("workitem-id-z", "workitem.id.z"),
    ("workgroup-id-x", "workgroup.id.x"),
    ("workgroup-id-y", "workgroup.id.y"),
    ("workgroup-id-z", "workgroup.id.z"),
];
const HIDDEN_BLOCK: u16 = 1;
const QUEUE: u16 = 2;
const FLAT_SCRATCH: u16 = 4;

/// A set of `INPUTS`.
#[derive(Clone, Copy, Default)]
pub struct Needs(pub u16);

impl Needs {
    /// The attribute that `denied` has and these needs contradict.
    pub fn conflict(self, denied: Self) -> Option<&'static str> {
        INPUTS.get((self.0 & denied.0).trailing_zeros() as usize).map(|input| input.0)
    }
}

/// Works out one function's needs, whether or not the code that has them ever runs.
pub struct Survey {
    pub needs: Needs,
    pub denies: Needs,
    /// Where the addresses of the windows come from: nowhere, on processors with registers for them.
    apertures: u16,
    /// What a cast of a stack address needs besides.
    flat_scratch: u16,
}

impl Survey {
    pub fn new(function: Value, code_version: u64, lowered: bool) -> Self {
        let mut survey = Self { needs: Needs(0), denies: Needs(0), apertures: 0, flat_scratch: FLAT_SCRATCH };
        for (key, value) in function.attributes(Place::Function).into_iter().filter_map(|a| a.pair()) {
            let denied = key.strip_prefix("amdgpu-no-");
            if let Some(index) = INPUTS.iter().position(|input| Some(input.0) == denied)
                // A kernel always gets the first coordinate of its thread and block.
                && !(is_kernel(function) && key.ends_with("-id-x"))
            {
                survey.denies.0 |= 1 << index;
            }
            // Hardware sets up gfx1250's flat scratch, and its back end adds casts of its own.
            if key == "target-cpu" && value == "gfx1250" && lowered {
                survey.flat_scratch = 0;
            }
            if key == "target-cpu" && (value.starts_with("gfx7") || value.starts_with("gfx8")) {
                survey.apertures = if code_version >= 5 { HIDDEN_BLOCK } else { QUEUE };
            }
        }
        survey
    }

    /// Notes an instruction or a constant expression.
    pub fn see(&mut self, value: Value, operands: &[Value]) {
        match (value.opcode(), operands.last()) {
            (Some(Opcode::LLVMAddrSpaceCast), _) => self.see_cast(value, operands[0]),
            (Some(Opcode::LLVMCall), Some(callee)) => match callee.name().strip_prefix("llvm.amdgcn.") {
                Some("is.shared" | "is.private") => self.needs.0 |= self.apertures,
                Some(name) if name.starts_with("addrspacecast") => self.see_cast(value, operands[0]),
                name => {
                    let index = INPUTS.iter().position(|input| Some(input.1) == name);
                    self.needs.0 |= index.map_or(0, |index| 1 << index);
                }
            },
            _ => {}
        }
        for operand in operands {
            if operand.kind() == ValueKind::LLVMConstantExprValueKind {
                self.see(*operand, &operand.operands());
            }
        }
    }

    fn see_cast(&mut self, cast: Value, source: Value) {
        self.needs.0 |= match (source.ty().space(), cast.ty().space()) {
            (Some(SHARED), Some(GENERIC)) => self.apertures,
            (Some(STACK), Some(GENERIC)) => self.apertures | self.flat_scratch,
            _ => 0,
        };
    }
}

/// The hidden arguments of a launch, and the ranges of them that `kernel` dropped.
pub fn hidden_arguments(kernel: Value, launch: &Launch, code_version: u64) -> (Vec<u8>, Vec<Range<usize>>) {
    let (size, optional): (usize, &[(&str, usize)]) = if code_version >= 5 {
        (
            256,
            &[
                ("hostcall-ptr", 80),
                ("multigrid-sync-arg", 88),
                ("heap-ptr", 96),
                ("default-queue", 104),
                ("completion-action", 112),
                ("queue-ptr", 200),
            ],
        )
    } else {
        (56, &[("hostcall-ptr", 24), ("default-queue", 32), ("completion-action", 40), ("multigrid-sync-arg", 48)])
    };
    let mut bytes = vec![0; size];
    let mut absent = Vec::new();
    for &(name, at) in optional {
        bytes[at..at + 8].copy_from_slice(&(0x0101_0101_0101 * at as u64).to_le_bytes());
        if kernel.attribute(Place::Function, &format!("amdgpu-no-{name}")).is_some() {
            absent.push(at..at + 8);
        }
    }
    if code_version >= 5 {
        for axis in 0..3 {
            bytes[4 * axis..][..4].copy_from_slice(&launch.grid[axis].to_le_bytes());
            bytes[12 + 2 * axis..][..2].copy_from_slice(&(launch.block[axis] as u16).to_le_bytes());
        }
        bytes[64] = 3;
    }
    (bytes, absent)
}

/// The HSA dispatch packet, as far as kernels read it.
pub fn dispatch_packet(launch: &Launch) -> Vec<u8> {
    let mut bytes = vec![0; 64];
    bytes[2] = 3;
    for axis in 0..3 {
        bytes[4 + 2 * axis..][..2].copy_from_slice(&(launch.block[axis] as u16).to_le_bytes());
        bytes[12 + 4 * axis..][..4].copy_from_slice(&(launch.grid[axis] * launch.block[axis]).to_le_bytes());
    }
    bytes
}
