//! Says why an access stays generic.

use crate::analysis::points_to::{Cause, Escape, Marks};
use crate::host::Context;
use crate::ir::Inst;
use crate::rewrite::narrow::Left;
use crate::target::{Gpu, Memory, Unsupported};

/// A remark's name, and the words after "access stays generic".
pub type Reason = (&'static str, String);

/// What is known of the address of an access that stays generic.
pub struct Finding<'a> {
    pub marks: Marks,
    pub cause: Option<&'a Reason>,
    pub is_over_budget: bool,
}

pub fn report(context: &Context, gpu: Gpu, left: &Left, finding: &Finding) {
    let Some(access) = left.at.inst() else { return };
    let (name, reason) = match (left.unsupported, finding.cause) {
        (Some((space, unsupported)), _) => lacks_instruction(gpu, gpu.memory(space), unsupported),
        (None, _) if finding.marks & Marks::SPACES == Marks::PARAMETER => {
            // In the kernel itself, the back end reads the parameter in place or copies it to the stack.
            if gpu.is_kernel(access.function()) {
                return;
            }
            ("KernelParameter", "it is to a kernel parameter, whose space only the kernel can name".to_owned())
        }
        (None, Some(cause)) if finding.marks.contains(Marks::FOREIGN) => cause.clone(),
        (None, _) => {
            let mut spaces: Vec<_> = finding.marks.memories().map(|memory| memory.to_string()).collect();
            spaces.extend(finding.marks.contains(Marks::FOREIGN).then(|| "unknown".to_owned()));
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

fn lacks_instruction(gpu: Gpu, memory: Option<Memory>, unsupported: Unsupported) -> Reason {
    let memory = memory.map_or("its".to_owned(), |memory| memory.to_string());
    match unsupported {
        Unsupported::Volatile if gpu == Gpu::Amdgpu => {
            ("Volatile", format!("it is a volatile access to {memory} memory, which only the 'volatile' option moves"))
        }
        Unsupported::Volatile => ("Volatile", format!("{memory} memory has no volatile form of it")),
        Unsupported::Atomic => ("Unsupported", format!("{memory} memory lacks this atomic")),
        Unsupported::Instruction => ("Unsupported", format!("{memory} memory lacks this instruction")),
        Unsupported::Write => ("Unsupported", format!("{memory} memory cannot be written")),
    }
}

/// Puts a cause into words. It names instructions and functions, so do this before any is replaced.
pub fn describe(cause: Cause) -> Reason {
    let address = |memory: Option<Memory>| {
        memory.map_or("an address of unknown space".to_owned(), |memory| format!("a {memory} address"))
    };
    match cause {
        Cause::Escape { memory, how, at } => {
            let fate = match how {
                Escape::Stored => "is stored to global memory, or to memory that we have lost track of,",
                Escape::Computed => "goes into an operation that we cannot follow",
                Escape::Passed => "is handed to unknown code",
                Escape::Made => "is made by inline assembly",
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

fn callee(call: Inst) -> String {
    let function = call.as_call().and_then(|call| call.called_value().as_global());
    function.map_or("unknown code".to_owned(), |function| function.name())
}
