//! What the module says before any function is solved: who can call what, and what its initialisers give away.

use super::targets::Marks;
use crate::host::Context;
use crate::ir::{Call, Function, Opcode, Value, Variable};
use crate::target::{Gpu, Memory, assembly};
use crate::{Map, OrderedMap, Set};

pub struct Definition {
    pub may_change: bool,
    /// Its body is what a call runs, and can be copied.
    specialisable: bool,
    /// Code that we do not see, or do not edit, may call it.
    pub has_unknown_callers: bool,
}

pub struct Program {
    pub gpu: Gpu,
    /// The bytes of a generic pointer.
    pub word: u64,
    pub definitions: OrderedMap<Function, Definition>,
    /// Shared variables that can be reached other than by their symbol in an instruction.
    lost_variables: Set<Variable>,
    /// The dynamic shared memory can be reached in such a way, under any of its names.
    dynamic_is_lost: bool,
    /// The first variable whose initialiser holds an address that is not global, and where that leads.
    pub initialiser_leak: Option<(Memory, Value)>,
}

/// Whether a shared variable is one of the names of the dynamic shared memory. AMDGPU goes by the size alone.
pub fn is_dynamic(variable: Variable) -> bool {
    variable.is_declaration() || variable.module().layout().alloc_size(variable.value_type()) == Some(0)
}

impl Program {
    pub fn read(context: &Context, gpu: Gpu) -> Self {
        let word = u64::from(context.module.layout().pointer_bits(Gpu::GENERIC) / 8);
        let (definitions, lost_variables, dynamic_is_lost, initialiser_leak) = Default::default();
        let mut program = Self { gpu, word, definitions, lost_variables, dynamic_is_lost, initialiser_leak };
        let shared = context.module.variables().filter(|variable| program.memory_of(*variable) == Some(Memory::Shared));
        let shared: Vec<Variable> = shared.collect();
        program.lost_variables.extend(shared.iter().filter(|variable| variable.has_metadata("absolute_symbol")));
        let by_name: Map<String, Variable> = shared.iter().map(|&variable| (variable.name(), variable)).collect();

        for function in context.module.definitions() {
            let may_change =
                context.may_change(function) && function.linkage() != crate::ir::Linkage::AvailableExternally;
            let mut can_copy = function
                .blocks()
                .all(|block| block.value().first_uses(usize::MAX).iter().all(|at| at.inst().is_some()));
            for call in function.calls() {
                can_copy &= !call.cannot_be_duplicated();
                let text = call.inline_asm().map(|asm| asm.text).unwrap_or_default();
                program.lost_variables.extend(assembly::words(&text).filter_map(|word| by_name.get(word)));
                // That size is the address of the dynamic shared memory.
                program.dynamic_is_lost |= call.intrinsic() == Some("llvm.amdgcn.groupstaticsize");
            }
            let is_plain = !gpu.is_kernel(function) && !function.value_type().is_variadic();
            let specialisable = may_change && function.is_final() && is_plain && can_copy;
            program.definitions.insert(function, Definition { may_change, specialisable, has_unknown_callers: true });
        }
        for index in 0..program.definitions.len() {
            let (&function, definition) = program.definitions.get_index(index).expect("in range");
            let is_edited = |call: &Call| program.definitions[&call.function()].may_change;
            program.definitions[index].has_unknown_callers = if gpu.is_kernel(function) {
                // Taking a kernel's address serves only to launch it.
                function
                    .uses()
                    .iter()
                    .any(|at| at.user.as_call().is_some_and(|call| call.called_value() == function.value()))
            } else {
                !(function.is_local()
                    && definition.specialisable
                    && function.direct_calls().is_some_and(|calls| calls.iter().all(is_edited)))
            };
        }
        program.read_initialisers(context);
        program.dynamic_is_lost |=
            shared.iter().any(|variable| is_dynamic(*variable) && program.lost_variables.contains(variable));
        program
    }

    /// Whether anonymous pointers may reach a shared variable, or with `None` the dynamic shared memory.
    pub fn is_lost(&self, shared: Option<Variable>) -> bool {
        shared.map_or(self.dynamic_is_lost, |variable| self.lost_variables.contains(&variable))
    }

    pub fn can_specialise(&self, function: Function) -> bool {
        self.definitions.get(&function).is_some_and(|definition| definition.specialisable)
    }

    /// A variable with no space of its own is placed in global memory.
    pub fn memory_of(&self, variable: Variable) -> Option<Memory> {
        let space = variable.space()?;
        if space == Gpu::GENERIC { Some(Memory::Global) } else { self.gpu.memory(space) }
    }

    fn read_initialisers(&mut self, context: &Context) {
        // `llvm.used` and its kin are not memory that a program can read.
        let variables = context.module.variables().filter(|variable| !variable.name().starts_with("llvm."));
        let initialisers = variables.filter_map(|variable| Some((variable.value(), variable.initializer()?)));
        let aliases = context.module.aliases().map(|alias| (alias.value(), alias.aliasee()));
        let mut seen = Set::default();
        for (owner, root) in initialisers.chain(aliases) {
            let mut work = vec![root];
            while let Some(constant) = work.pop() {
                let is_address = constant.as_global().is_some() || constant.is(Opcode::IntToPtr);
                let memory = constant.space().filter(|_| is_address).and_then(|space| self.gpu.memory(space));
                if let Some(memory) =
                    memory.filter(|&memory| !Marks::global_on(self.gpu).contains(Marks::of(Some(memory))))
                {
                    self.lost_variables.extend(constant.as_variable());
                    // An alias in the same space is only another name.
                    if owner.as_variable().is_some() || owner.space() != constant.space() {
                        self.initialiser_leak.get_or_insert((memory, owner));
                    }
                }
                if constant.as_global().is_none() {
                    work.extend(constant.operands().filter(|&operand| operand.is_constant() && seen.insert(operand)));
                }
            }
        }
    }
}
