//! Says why an access stays generic.

use crate::analysis::points_to::{Cause, LeakKind, SpaceSet};
use crate::gpu::{GpuRef, Memory, Unsupported};
use crate::host::Context;
use crate::ir::Call;
use crate::rewrite::Left;

/// A remark's name, and the words after "access stays generic".
pub type Explanation = (&'static str, String);

/// What is known of the address of an access that stays generic.
pub struct Finding<'a> {
    pub spaces: SpaceSet,
    pub cause: Option<&'a Explanation>,
    pub is_over_budget: bool,
}

pub fn report(context: &Context, gpu: GpuRef, left: &Left, finding: &Finding) {
    let Some(access) = left.at.inst() else { return };
    let (name, reason) = match (left.unsupported, finding.cause) {
        (Some((space, unsupported)), _) => lacks_instruction(gpu, gpu.memory(space), unsupported),
        (None, _) if finding.spaces & SpaceSet::SPACES == SpaceSet::PARAMETER => {
            // In the kernel itself, the back end reads the parameter in place or copies it to the stack.
            if gpu.is_kernel(access.function()) {
                return;
            }
            ("KernelParameter", "it is to a kernel parameter, whose space only the kernel can name".to_owned())
        }
        (None, Some(cause)) if finding.spaces.contains(SpaceSet::ANY_SPACE) => cause.clone(),
        (None, _) => {
            let mut spaces: Vec<_> = finding.spaces.memories().map(|memory| memory.to_string()).collect();
            spaces.extend(finding.spaces.contains(SpaceSet::ANY_SPACE).then(|| "unknown".to_owned()));
            match (spaces.len(), finding.is_over_budget) {
                (0, _) => ("MixedSpaces", "no value ever reaches its address".to_owned()),
                (_, true) => (
                    "Budget",
                    format!(
                        "it may be to {} memory, and a budget keeps these from being told apart",
                        spaces.join(" or ")
                    ),
                ),
                (_, false) => ("MixedSpaces", format!("it may be to {} memory", spaces.join(" or "))),
            }
        }
    };
    context.missed(name, access, || format!("access stays generic: {reason}"));
}

fn lacks_instruction(gpu: GpuRef, memory: Option<Memory>, unsupported: Unsupported) -> Explanation {
    let memory = memory.map_or("its".to_owned(), |memory| memory.to_string());
    match unsupported {
        Unsupported::Volatile if gpu.features().has_hidden_volatile_forms => (
            "Volatile",
            format!("it is a volatile access to {memory} memory, and would lose its order with those to other memory"),
        ),
        Unsupported::Volatile => ("Volatile", format!("{memory} memory has no volatile form of it")),
        Unsupported::Atomic => ("Unsupported", format!("{memory} memory lacks this atomic")),
        Unsupported::Instruction => ("Unsupported", format!("{memory} memory lacks this instruction")),
        Unsupported::Write => ("Unsupported", format!("{memory} memory cannot be written")),
    }
}

/// Puts a cause into words. It names instructions and functions, so do this before any is replaced.
pub fn describe(cause: Cause) -> Explanation {
    let address = |memory: Option<Memory>| {
        memory.map_or("an address of unknown space".to_owned(), |memory| format!("a {memory} address"))
    };
    match cause {
        Cause::Leak { memory, how, at } => {
            let fate = match how {
                LeakKind::Stored => "is stored to global memory, or to unknown memory,",
                LeakKind::Computed => "goes into an operation that we cannot follow",
                LeakKind::Passed | LeakKind::Returned => "is handed to unknown code",
                LeakKind::Made => "is made by inline assembly",
            };
            ("AddressEscapes", format!("{} {fate} {}", address(memory), at.whereabouts()))
        }
        Cause::Initialiser { memory, of } => {
            ("AddressEscapes", format!("the initialiser of {} holds {}", of.name(), address(Some(memory))))
        }
        Cause::UnknownCode(call) => {
            ("UnknownCode", format!("{} is called {}, and may store any address", callee(call), call.whereabouts()))
        }
        Cause::UnknownCaller(function) => {
            ("UnknownCaller", format!("this is the version that unknown callers of {} run", function.name()))
        }
        Cause::NoLaunchContract => ("NoLaunchContract", "its address comes from outside the launch".to_owned()),
    }
}

fn callee(call: Call) -> String {
    let function = call.called_value().as_global();
    function.map_or("unknown code".to_owned(), |function| function.name())
}
