//! Memory that does not change while a function runs, and what is known of it.

use std::ops::Range;

use super::parameters;
use crate::analysis::accesses::AccessAnalysis;
use crate::analysis::linear::Linear;
use crate::ir::{Argument, Linkage, Opcode, Slot, Space, Value};
use crate::target::{Memory, Target};
use crate::{Map, OrderedSet};

/// The most GEPs, casts and merges that are looked through to find where a pointer comes from.
const MOST_STEPS: usize = 64;

/// Looks through constant offsets, and through casts that say nothing new of the memory.
pub fn place(pointer: Value, target: &Target) -> Linear {
    Linear::constant_through(pointer, target.layout, |cast| target.gpu.is_none() || cast.space() == target.flat)
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Nothing writes it while any kernel runs.
    Constant,
    /// A caller's memory, which is only promised to stay as it is until this function returns.
    Lent,
    /// An NVPTX kernel's `byval` parameter that is never written.
    Parameter,
    /// A kernel's aggregate parameter, which has no address until [`parameters::give_address`] has run.
    Aggregate,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub base: Value,
    pub kind: Kind,
    /// The `byval` parameters of an NVPTX kernel that it may lie in.
    pub parameters: Vec<Argument>,
    /// Whether it may lie in more than one object.
    pub is_choice: bool,
    /// The best space in which to read it.
    pub space: Space,
    /// The bytes after `base` that can always be read.
    extent: u64,
    /// Whether those bytes are the whole object.
    pub is_whole_object: bool,
    pub alignment: u64,
}

impl Source {
    pub fn holds(&self, bytes: Range<i64>) -> bool {
        bytes.start >= 0 && u64::try_from(bytes.end).is_ok_and(|end| end <= self.extent)
    }

    pub fn is_parameter(&self) -> bool {
        self.kind == Kind::Parameter || self.base.as_argument().is_some()
    }

    /// Whether it is in a helper's `byval` parameter, which is the thread's own.
    pub fn is_on_stack(&self, target: &Target) -> bool {
        let parameter = Linear::indexed(self.base, target.layout).base.as_argument();
        self.kind == Kind::Lent && parameter.is_some_and(|parameter| parameter.attributes().has("byval"))
    }

    /// Whether the module may put poison there: a caller, or the initialiser.
    pub fn may_be_given_poison(&self) -> bool {
        let initializer = self.base.as_variable().and_then(|variable| variable.initializer());
        self.kind == Kind::Lent || initializer.is_some_and(|bytes| !is_free_of_poison(bytes))
    }

    /// Whether no byte can be poison. The host writes none, and an initialiser shows its own.
    pub fn is_free_of_poison(&self, target: &Target) -> bool {
        if let Some(variable) = self.base.as_variable() {
            return variable.initializer().filter(|_| variable.is_final()).is_some_and(is_free_of_poison);
        }
        let is_kernel_parameter = |parameter: Argument| {
            target.gpu.is_some_and(|gpu| gpu.is_kernel(parameter.function()))
                && (self.kind != Kind::Constant || parameter.attributes().has("byref"))
                && self.kind != Kind::Lent
        };
        self.base.as_argument().is_some_and(is_kernel_parameter)
            || self.base.as_call().and_then(|call| call.intrinsic()) == Some("llvm.amdgcn.kernarg.segment.ptr")
    }
}

fn is_free_of_poison(constant: Value) -> bool {
    let mut parts: OrderedSet<Value> = [constant].into_iter().collect();
    let mut next = 0;
    while let Some(&part) = parts.get_index(next) {
        next += 1;
        if part.is_poison() || part.is_constant_expression() {
            return false;
        } else if part.is_constant_aggregate() {
            parts.extend(part.operands());
        }
    }
    true
}

/// The sources of one function, found on demand. Removing a copy changes none of them.
pub struct Sources {
    target: Target,
    known: Map<Value, Option<Source>>,
}

impl Sources {
    pub fn new(target: Target) -> Self {
        Self { target, known: Map::default() }
    }

    /// What `base` points to, if that never changes or [is lent](super::lent).
    pub fn at(&mut self, base: Value, analysis: &mut AccessAnalysis) -> Option<Source> {
        self.known.entry(base).or_insert_with(|| describe(base, &self.target, analysis)).clone()
    }
}

fn describe(base: Value, target: &Target, analysis: &mut AccessAnalysis) -> Option<Source> {
    let Some(own_space) = base.space() else {
        let (space, alignment) = parameters::place_of(base.as_argument()?, target)?;
        let extent = target.layout.alloc_size(base.ty())?;
        return Some(Source {
            base,
            kind: Kind::Aggregate,
            parameters: Vec::new(),
            is_choice: false,
            space,
            extent,
            is_whole_object: true,
            alignment,
        });
    };
    // The result of an `invoke` has no one place after it for the new address.
    if base.is(Opcode::Invoke) || base.is(Opcode::CallBr) {
        return None;
    }
    let roots = roots(base, target)?;
    // Not every instruction or function can use a pointer in NVPTX's parameter space, or in one that we do not know.
    // A load through AMDGPU's 32-bit constant pointers is taken to be uniform, and their high bits differ by function.
    let is_ordinary = |space: Space| {
        let memory = target.memory(space).filter(|&memory| memory != Memory::Parameter);
        target.gpu.is_none_or(|gpu| Some(space) == target.flat || memory.and_then(|it| gpu.space(it)) == Some(space))
    };
    if !is_ordinary(own_space) || !roots.iter().filter_map(|root| root.space()).all(is_ordinary) {
        return None;
    }
    let kinds: Vec<Kind> = roots.iter().map(|&root| kind_of(root, target, analysis)).collect::<Option<_>>()?;
    // Constant memory keeps the promises of every other kind.
    let mut weaker = kinds.iter().copied().filter(|&kind| kind != Kind::Constant);
    let kind = weaker.next().unwrap_or(Kind::Constant);
    if roots.is_empty() || weaker.any(|other| other != kind) {
        return None;
    }
    let narrow = roots[0].space().filter(|&space| {
        Some(own_space) == target.flat
            && target.can_cast(own_space, space)
            && roots.iter().all(|root| root.space() == Some(space))
    });
    let (extent, is_whole_object, alignment) = measure(base, target);
    let (space, is_choice) = (narrow.unwrap_or(own_space), roots.len() > 1);
    let parameters = roots.iter().zip(kinds).filter(|&(_, kind)| kind == Kind::Parameter);
    let parameters = parameters.filter_map(|(root, _)| root.as_argument()).collect();
    Some(Source { base, kind, parameters, is_choice, space, extent, is_whole_object, alignment })
}

/// The pointers that `pointer` is computed from.
fn roots(pointer: Value, target: &Target) -> Option<Vec<Value>> {
    let mut seen: OrderedSet<Value> = [pointer].into_iter().collect();
    let mut roots = Vec::new();
    for next in 0..MOST_STEPS {
        let Some(&pointer) = seen.get_index(next) else { return Some(roots) };
        match pointer.operator() {
            _ if is_in_constant_memory(pointer, target) => roots.push(pointer),
            Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => _ = seen.insert(pointer.operand(0)),
            Some(Opcode::Select) => seen.extend(pointer.operands().skip(1)),
            Some(Opcode::Phi) if pointer.operand_count() <= MOST_STEPS => seen.extend(pointer.operands()),
            _ => roots.push(pointer),
        }
    }
    None
}

pub fn is_in_constant_memory(pointer: Value, target: &Target) -> bool {
    pointer.space().and_then(|space| target.memory(space)) == Some(Memory::Constant)
}

fn kind_of(root: Value, target: &Target, analysis: &mut AccessAnalysis) -> Option<Kind> {
    if is_in_constant_memory(root, target) || root.as_variable().is_some_and(|variable| variable.is_immutable()) {
        return Some(Kind::Constant);
    }
    let parameter = root.as_argument()?;
    let attributes = parameter.attributes();
    if !attributes.has("byval") {
        return (attributes.has("noalias") && attributes.has("readonly")).then_some(Kind::Lent);
    }
    let accesses = analysis.of(root);
    let is_unwritten = accesses.escape.is_none() && accesses.writes().next().is_none();
    if !parameters::is_in_parameter_memory(parameter, target) {
        return is_unwritten.then_some(Kind::Lent);
    }
    // A cast may rely on where the back end puts the parameter, and new uses can change that.
    let is_cast = |(pointer, _): &(Value, _)| pointer.is(Opcode::AddrSpaceCast);
    let stays = attributes.has(parameters::IN_PLACE) || (is_unwritten && !accesses.pointers.iter().any(is_cast));
    stays.then_some(Kind::Parameter)
}

/// The readable bytes at `base`, whether they are the whole object, and its alignment.
fn measure(base: Value, target: &Target) -> (u64, bool, u64) {
    let layout = target.layout;
    if let Some(variable) = base.as_variable() {
        let ty = variable.value_type();
        let may_be_missing = variable.linkage() == Linkage::ExternalWeak;
        let extent = layout.alloc_size(ty).filter(|_| !may_be_missing).unwrap_or(0);
        return (extent, variable.is_final(), variable.alignment().or(layout.abi_alignment(ty)).unwrap_or(1));
    }
    let attributes = match (base.as_argument(), base.as_call()) {
        (Some(parameter), _) => parameter.attributes(),
        (_, Some(call)) => call.attributes(Slot::Return),
        _ => return (0, false, 1),
    };
    let passed = attributes.ty("byval").or(attributes.ty("byref")).and_then(|ty| layout.alloc_size(ty));
    let in_kernel = target.gpu.is_some_and(|gpu| gpu.is_kernel(target.analyses.function()));
    let extent = passed.max(attributes.number("dereferenceable")).unwrap_or(0);
    (extent, in_kernel && passed.is_some(), attributes.number("align").unwrap_or(1))
}
