//! What the module says before any function is solved: who can call what, and what its initialisers give away.

use super::targets::Marks;
use crate::analysis::assembly_reach::assembly_reach;
use crate::host::Context;
use crate::ir::{Call, Function, Linkage, Opcode, Use, Value, Variable};
use crate::target::{Gpu, Memory};
use crate::{OrderedMap, Set};

pub struct Definition {
    pub may_change: bool,
    /// Its body is what a call runs.
    is_seen: bool,
    /// Code that we do not see, or do not edit, may call it.
    pub has_unknown_callers: bool,
    /// It is an inline function or a template, and its unknown callers are all in other modules.
    pub is_only_offered: bool,
}

pub struct Program {
    pub gpu: Gpu,
    /// The bytes of a generic pointer.
    pub word: u64,
    /// `openmp-opt` may yet move a block of the heap to the stack.
    pub heap_may_move: bool,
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
        let heap_may_move = context.module.flag("openmp").is_some();
        let mut program =
            Self { gpu, word, heap_may_move, definitions, lost_variables, dynamic_is_lost, initialiser_leak };
        let shared = context.module.variables().filter(|variable| program.memory_of(*variable) == Some(Memory::Shared));
        let shared: Vec<Variable> = shared.collect();
        program.lost_variables.extend(shared.iter().filter(|variable| variable.has_metadata("absolute_symbol")));
        let assembly = assembly_reach(context);
        program.lost_variables.extend(shared.iter().filter(|variable| assembly.reaches(variable.global())));

        for function in context.module.definitions() {
            let may_change = context.may_change(function) && function.linkage() != Linkage::AvailableExternally;
            let is_plain = !gpu.is_kernel(function) && !function.value_type().is_variadic();
            let is_seen = may_change && is_plain && function.is_final();
            let definition = Definition { may_change, is_seen, has_unknown_callers: true, is_only_offered: false };
            program.definitions.insert(function, definition);
        }
        // That size is the address of the dynamic shared memory.
        let is_static_size = |function: Function| function.intrinsic() == Some("llvm.amdgcn.groupstaticsize");
        program.dynamic_is_lost = context.module.functions().any(|it| is_static_size(it) && it.is_used());
        for index in 0..program.definitions.len() {
            let (&function, definition) = program.definitions.get_index(index).expect("in range");
            let is_edited = |call: &Call| program.definitions[&call.function()].may_change;
            let is_hidden = definition.is_seen && !assembly.names(function.global());
            let is_only_called =
                || is_hidden && function.direct_calls().is_some_and(|calls| calls.iter().all(is_edited));
            let is_known_use = |at: &Use| match at.user.as_call() {
                Some(call) => call.is_plain() && at.index == call.argument_count() && is_edited(&call),
                None => {
                    at.user.is_constant() && at.user.uses().iter().all(|list| list.user.name() == "llvm.compiler.used")
                }
            };
            let (has_unknown_callers, is_only_offered) = if gpu.is_kernel(function) {
                // Taking a kernel's address serves only to launch it.
                let is_call = |at: &Use| at.user.as_call().is_some_and(|call| call.called_value() == function.value());
                (function.uses().iter().any(is_call), false)
            } else if function.is_local() {
                (!is_only_called(), false)
            } else {
                let is_inline = matches!(function.linkage(), Linkage::LinkOnceODR | Linkage::WeakODR);
                function.remove_dead_constant_users();
                (true, is_inline && is_hidden && function.uses().iter().all(is_known_use))
            };
            let definition = &mut program.definitions[index];
            (definition.has_unknown_callers, definition.is_only_offered) = (has_unknown_callers, is_only_offered);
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

    /// Whether a call of the function is followed into its body.
    pub fn is_seen(&self, function: Function) -> bool {
        self.definitions.get(&function).is_some_and(|definition| definition.is_seen)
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
