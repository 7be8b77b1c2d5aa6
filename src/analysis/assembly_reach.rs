//! The variables and functions that assembly can reach with no operand to show it.

use std::rc::Rc;

use crate::Set;
use crate::gpu::assembly::words;
use crate::gpu::{self, GpuRef, Memory};
use crate::host::Context;
use crate::ir::{Call, Function, Global, InlineAsm, Module};

/// What a module's inline and module-level assembly reaches by name, or by a raw offset.
#[derive(Default)]
pub struct AssemblyReach {
    words: Set<String>,
    /// The GPU, if some assembly accesses its shared memory. An offset into that needs no variable's address.
    accesses_shared: Option<GpuRef>,
    /// Whether some assembly makes a constant address of a generic one.
    pub casts_to_constant: bool,
}

/// The first call in a pass walks the module.
pub fn assembly_reach(context: &Context) -> Rc<AssemblyReach> {
    context.fact(AssemblyReach::of)
}

impl AssemblyReach {
    fn of(module: Module) -> Self {
        let (mut reach, gpu, mut seen) = (Self::default(), gpu::of(module), Set::default());
        let outer = InlineAsm { text: module.assembly(), constraints: String::new(), has_side_effects: true };
        let calls = module.definitions().flat_map(Function::calls);
        let is_new = |call: &Call| call.called_value().as_function().is_none() && seen.insert(call.called_value());
        for asm in calls.filter(is_new).filter_map(Call::inline_asm).chain([outer]) {
            reach.words.extend(words(&asm.text).map(str::to_owned));
            let read = gpu.read_assembly(&asm);
            reach.accesses_shared = reach.accesses_shared.or(read.accesses_shared.then_some(gpu));
            reach.casts_to_constant |= read.casts_to_constant;
        }
        reach
    }

    pub fn names(&self, global: Global) -> bool {
        !self.words.is_empty() && self.words.contains(&global.name())
    }

    pub fn reaches(&self, global: Global) -> bool {
        let memory = self.accesses_shared.and_then(|gpu| gpu.memory_of(global));
        memory == Some(Memory::Shared) || self.names(global)
    }
}

/// Whether only this module's IR can name a global, so that its uses are all there are.
pub fn is_private(context: &Context, global: Global) -> bool {
    global.is_local() && !assembly_reach(context).names(global)
}
