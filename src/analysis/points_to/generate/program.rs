//! What the module says outside its functions: who can call what, and what its variables hold and give away.

use crate::analysis::assembly_reach::assembly_reach;
use crate::analysis::linear::Linear;
use crate::analysis::points_to::constraints::{ANY_SIZE, Body, BodyId, Entry, Shared, Source, System, Table};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::analysis::slices::constant_members;
use crate::gpu::{GpuRef, Intrinsic, Memory, Runtime, Special};
use crate::host::Context;
use crate::ir::{Call, Function, Global, Layout, Linkage, Opcode, Space, Type, Use, Value, Variable};
use crate::{OrderedMap, OrderedSet, Set, reach};

/// A constant table with more members than this is not followed.
const MAX_TABLE_MEMBERS: usize = 1 << 12;

#[derive(Clone, Copy)]
pub struct Definition {
    pub may_change: bool,
    /// Its body is what a call runs.
    pub is_seen: bool,
}

pub struct Program {
    pub gpu: GpuRef,
    layout: Layout,
    /// The bytes of a generic pointer.
    pub word: u64,
    pub definitions: OrderedMap<Function, Definition>,
    /// The shared variables that constraints name. `None` is the dynamic shared memory.
    shared: OrderedSet<Option<Variable>>,
    /// Those that can be reached other than by their symbol in an instruction.
    escaped: Set<Option<Variable>>,
    tables: OrderedSet<Variable>,
    signatures: OrderedSet<(Type, u32)>,
    pub initialiser_leak: Option<(Memory, Value)>,
    /// No code calls a function through its address.
    has_only_direct_calls: bool,
}

/// Whether each call names its callee and has its body, and the runtime starts nothing but kernels.
fn has_only_direct_calls(context: &Context, gpu: GpuRef) -> bool {
    let is_direct = |call: Call| match (Intrinsic::of(call), call.inline_asm()) {
        (Some(kind), _) => kind != Intrinsic::UnknownCode,
        (_, Some(asm)) => !gpu.read_assembly(&asm).calls,
        _ => call.is_plain() && (Runtime::of(call).is_some() || call.callee().is_some_and(|callee| callee.is_final())),
    };
    context.module.definitions().flat_map(Function::calls).all(is_direct)
        && !context
            .module
            .variables()
            .any(|it| matches!(it.name().as_str(), "llvm.global_ctors" | "llvm.global_dtors" | "llvm.used"))
}

impl Program {
    pub fn read(context: &Context, gpu: GpuRef) -> Self {
        let (module, assembly, layout) = (context.module, assembly_reach(context), context.module.layout());
        let define = |function: Function| {
            let may_change = context.may_change(function) && function.linkage() != Linkage::AvailableExternally;
            let is_plain = !gpu.is_kernel(function) && !function.value_type().is_variadic();
            (function, Definition { may_change, is_seen: may_change && is_plain && function.is_final() })
        };
        let word = u64::from(layout.pointer_bits(Space::GENERIC) / 8);
        let (definitions, shared) = (module.definitions().map(define).collect(), OrderedSet::from_iter([None]));
        let (escaped, tables, signatures, initialiser_leak) = Default::default();
        let has_only_direct_calls = context.options.closed_world && has_only_direct_calls(context, gpu);
        let mut program = Self {
            gpu,
            layout,
            word,
            definitions,
            shared,
            escaped,
            tables,
            signatures,
            initialiser_leak,
            has_only_direct_calls,
        };
        let is_reached = |it: &Variable| it.has_metadata("absolute_symbol") || assembly.reaches(it.global());
        module.variables().filter(is_reached).for_each(|variable| program.escape(variable));
        let finds_dynamic =
            |it| Intrinsic::declared_by(it) == Some(Intrinsic::Instruction(Special::DynamicSharedStart));
        program.escaped.extend(module.functions().any(|it| finds_dynamic(it) && it.is_used()).then_some(None));
        program.read_initialisers(context);
        program
    }

    pub fn entry(&self, context: &Context, function: Function) -> Entry {
        if self.gpu.is_kernel(function) {
            // Taking a kernel's address serves only to launch it.
            return if function.call_sites().next().is_none() { Entry::Launch } else { Entry::UnknownCode };
        }
        function.remove_dead_constant_users();
        let is_known = |at: &Use| match at.user.as_call().filter(|call| call.is_plain() && call.fits(function)) {
            Some(call) if at.index == call.argument_count() => self.definitions[&call.function()].may_change,
            Some(_) => self.has_only_direct_calls,
            None if self.has_only_direct_calls => true,
            None if function.is_local() => false,
            None => at.user.is_constant() && at.user.users().all(|list| list.name() == "llvm.compiler.used"),
        };
        let is_hidden = self.definitions[&function].is_seen && !assembly_reach(context).names(function.global());
        let is_unshared = function.is_local() || self.has_only_direct_calls;
        match is_hidden && (is_unshared || function.is_inline()) && function.uses().iter().all(is_known) {
            true if is_unshared => Entry::Nobody,
            true => Entry::OtherModules,
            false => Entry::UnknownCode,
        }
    }

    /// The body of a function whose calls are followed.
    pub fn seen(&self, function: Function) -> Option<BodyId> {
        self.definitions.get_full(&function).filter(|found| found.2.is_seen).map(|found| BodyId(found.0 as u32))
    }

    pub fn signature(&mut self, ty: Type, convention: u32) -> usize {
        self.signatures.insert_full((ty, convention)).0
    }

    /// AMDGPU knows the names of the dynamic shared memory by their size alone.
    fn shared_key(&self, variable: Variable) -> Option<Variable> {
        Some(variable).filter(|it| !it.is_declaration() && self.layout.alloc_size(it.value_type()) != Some(0))
    }

    fn escape(&mut self, variable: Variable) {
        if self.gpu.memory_of(variable) == Some(Memory::Shared) {
            self.escaped.insert(self.shared_key(variable));
        }
    }

    pub fn address_of(&mut self, global: Global) -> Source {
        if let Some(index) = global.as_function().and_then(|function| self.definitions.get_index_of(&function)) {
            return Source::Function(BodyId(index as u32));
        }
        // A variable with no space of its own is placed in global memory.
        let is_global = global.as_function().is_some()
            || (global.as_variable().is_some() && global.space() == Some(Space::GENERIC));
        let space = if is_global { SpaceSet::GLOBAL } else { SpaceSet::of(self.gpu.memory_of(global)) };
        let holds_addresses =
            |it: Variable| it.is_immutable() && it.definitive_initializer().is_some_and(|all| all.operand_count() > 0);
        match global.as_variable() {
            Some(it) if space == SpaceSet::SHARED => Source::Shared(self.shared.insert_full(self.shared_key(it)).0),
            Some(it) if holds_addresses(it) => Source::Table(self.tables.insert_full(it).0, space),
            _ => Source::Spaces(space | SpaceSet::UNKNOWN_MEMORY),
        }
    }

    /// Adds the variables that the bodies name.
    pub fn finish(mut self, bodies: Vec<Body>) -> System {
        let mut tables = Vec::new();
        while let Some(&variable) = self.tables.get_index(tables.len()) {
            let members = variable.initializer().map(|whole| constant_members(whole, self.layout, MAX_TABLE_MEMBERS));
            let members = members.into_iter().flatten().map(|(offset, member)| self.member(offset, member)).collect();
            tables.push(Table { alignment: variable.alignment().unwrap_or(1), members });
        }
        let describe = |key: &Option<Variable>| Shared {
            alignment: key.and_then(Variable::alignment).unwrap_or(self.word),
            has_escaped: self.escaped.contains(key),
        };
        System { bodies, shared: self.shared.iter().map(describe).collect(), tables }
    }

    /// A table's member is the address of a function or a variable, or else data.
    fn member(&mut self, offset: u64, member: Value) -> (i64, u64, Source, Option<i64>) {
        let size = self.layout.store_size(member.ty()).unwrap_or(ANY_SIZE);
        let Linear { base, offset: step, terms } = Linear::indexed(member, self.layout);
        let is_word = size == self.word && offset.is_multiple_of(size);
        let source = match base.as_global().filter(|&it| is_word && self.gpu.memory_of(it) != Some(Memory::Shared)) {
            Some(global) => self.address_of(global),
            None => Source::Spaces(if member.is_zero() { SpaceSet::NULL } else { SpaceSet::DATA }),
        };
        (offset as i64, size, source, terms.is_empty().then_some(step))
    }

    fn read_initialisers(&mut self, context: &Context) {
        // `llvm.used` and its kin are not memory that a program can read.
        let variables = context.module.variables().filter(|variable| !variable.name().starts_with("llvm."));
        let initialisers = variables.filter_map(|variable| Some((variable.value(), variable.initializer()?)));
        let aliases = context.module.aliases().map(|alias| (alias.value(), alias.aliasee()));
        let mut seen = Set::default();
        for (owner, root) in initialisers.chain(aliases) {
            let parts =
                |whole: Value| Vec::from_iter(whole.operands().filter(|&part| whole.has_parts() && seen.insert(part)));
            for address in reach([root], parts).filter(|it| it.as_global().is_some() || it.is(Opcode::IntToPtr)) {
                if let Some(memory) =
                    self.gpu.memory_of(address).filter(|&it| !self.gpu.features().is_part_of_global(it))
                {
                    address.as_variable().into_iter().for_each(|variable| self.escape(variable));
                    // An alias in the same space is only another name.
                    if owner.as_variable().is_some() || owner.space() != address.space() {
                        self.initialiser_leak.get_or_insert((memory, owner));
                    }
                }
            }
        }
    }
}
