//! The variables and functions that assembly can reach with no operand to show it.

use std::rc::Rc;

use crate::Set;
use crate::host::Context;
use crate::ir::{Call, Function, Global, Module};
use crate::target::assembly::{Assembly, words};
use crate::target::{Gpu, Memory};

/// What a module's inline and module-level assembly reaches by name, or by a raw offset.
#[derive(Default)]
pub struct AssemblyReach {
    words: Set<String>,
    /// The GPU, if some assembly accesses its shared memory. An offset into that needs no variable's address.
    accesses_shared: Option<Gpu>,
}

/// The first call in a pass walks the module.
pub fn assembly_reach(context: &Context) -> Rc<AssemblyReach> {
    context.fact(AssemblyReach::of)
}

impl AssemblyReach {
    fn of(module: Module) -> Self {
        let (mut reach, gpu, mut seen) = (Self::default(), Gpu::of(module), Set::default());
        reach.words.extend(words(&module.assembly()).map(str::to_owned));
        let calls = module.definitions().flat_map(Function::calls);
        let is_new = |call: &Call| call.called_value().as_function().is_none() && seen.insert(call.called_value());
        for asm in calls.filter(is_new).filter_map(Call::inline_asm) {
            reach.words.extend(words(&asm.text).map(str::to_owned));
            reach.accesses_shared =
                reach.accesses_shared.or(gpu.filter(|&gpu| Assembly::read(&asm, gpu).accesses_shared));
        }
        reach
    }

    pub fn names(&self, global: Global) -> bool {
        !self.words.is_empty() && self.words.contains(&global.name())
    }

    /// Whether some PTX makes a constant address of a generic one.
    pub fn casts_to_constant(&self) -> bool {
        ["cvta.to.const.u32", "cvta.to.const.u64"].iter().any(|&word| self.words.contains(word))
    }

    pub fn reaches(&self, global: Global) -> bool {
        let memory = self.accesses_shared.zip(global.space()).and_then(|(gpu, space)| gpu.memory(space));
        memory == Some(Memory::Shared) || self.names(global)
    }
}

/// Whether only this module's IR can name a global, so that its uses are all there are.
pub fn is_private(context: &Context, global: Global) -> bool {
    global.is_local() && !assembly_reach(context).names(global)
}
