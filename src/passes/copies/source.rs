//! Memory that does not change while a function runs, and what is known of it.

use std::ops::Range;

use crate::analysis::{AccessAnalysis, Linear};
use crate::gpu::{Intrinsic, Memory, Special, Target};
use crate::ir::{Argument, Linkage, Opcode, Slot, Space, Value, Variable};
use crate::rewrite::can_change_signature;
use crate::{Map, reach};

/// The most GEPs, casts and merges that are looked through to find where a pointer comes from.
const MOST_STEPS: usize = 64;

/// NVPTX cuts the alignment of a parameter's type to this, but not a stated one.
const LARGEST_ALIGNMENT: u64 = 128;

/// The space and alignment that a kernel's aggregate parameter would have in memory, if it can be passed there.
pub fn place_of(parameter: Argument, target: &Target) -> Option<(Space, u64)> {
    let kernel = Some(parameter.function()).filter(|&it| target.gpu.is_kernel(it) && parameter.ty().is_aggregate())?;
    let alignment = target.layout.abi_alignment(parameter.ty()).filter(|&bytes| bytes <= LARGEST_ALIGNMENT)?;
    let is_plain = !parameter.attributes().has_any(&["alignstack", "inreg"]);
    let space = target.features.parameter_in_memory.1.and_then(|it| target.gpu.space(it)).unwrap_or(Space::GENERIC);
    (is_plain && kernel.users().all(|it| it.as_call().is_none()) && can_change_signature(kernel))
        .then_some((space, alignment))
}

/// Looks through constant offsets, and through casts that say nothing new of the memory.
pub fn place(pointer: Value, target: &Target) -> Linear {
    Linear::constant_through(pointer, target.layout, |cast| !target.gpu.exists() || cast.space() == target.flat)
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SourceKind {
    /// Nothing writes it while any kernel runs.
    Constant,
    /// A caller's memory, which is only promised to stay as it is until this function returns.
    CallerOwned,
    /// An NVPTX kernel's `byval` parameter that is never written.
    Parameter,
    /// A kernel's aggregate parameter, which has no address until it is passed in memory.
    Aggregate,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub base: Value,
    pub kind: SourceKind,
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
        self.kind == SourceKind::Parameter || self.base.as_argument().is_some()
    }

    /// Whether it is in a helper's `byval` parameter, which is the thread's own.
    pub fn is_on_stack(&self, target: &Target) -> bool {
        let parameter = Linear::indexed(self.base, target.layout).base.as_argument();
        self.kind == SourceKind::CallerOwned && parameter.is_some_and(|parameter| parameter.attributes().has("byval"))
    }

    /// Whether the module may put poison there: a caller, or the initialiser.
    pub fn may_be_given_poison(&self, poison: &mut Poison) -> bool {
        self.kind == SourceKind::CallerOwned || self.base.as_variable().and_then(|it| poison.is_in(it)) == Some(true)
    }

    /// Whether no byte can be poison. The host writes none, and an initialiser shows its own.
    pub fn is_free_of_poison(&self, target: &Target, poison: &mut Poison) -> bool {
        if let Some(variable) = self.base.as_variable() {
            return variable.is_final() && poison.is_in(variable) == Some(false);
        }
        let is_kernel_parameter = |parameter: Argument| {
            target.gpu.is_kernel(parameter.function())
                && (self.kind != SourceKind::Constant || parameter.attributes().has("byref"))
                && self.kind != SourceKind::CallerOwned
        };
        self.base.as_argument().is_some_and(is_kernel_parameter)
            || Intrinsic::of(self.base) == Some(Intrinsic::Instruction(Special::KernelArguments))
    }
}

/// Which initialisers may hold poison. Many copies are cut from one large table.
#[derive(Default)]
pub struct Poison(Map<Variable, bool>);

impl Poison {
    /// There is no answer for a declaration.
    fn is_in(&mut self, variable: Variable) -> Option<bool> {
        let parts = |whole: Value| whole.operands().filter(move |_| whole.is_constant_aggregate());
        let mut all = reach([variable.initializer()?], parts);
        Some(*self.0.entry(variable).or_insert_with(|| all.any(|it| it.is_poison() || it.is_constant_expression())))
    }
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

    /// What `base` points to, if that never changes or is its caller's.
    pub fn at(&mut self, base: Value, analysis: &mut AccessAnalysis) -> Option<Source> {
        self.known.entry(base).or_insert_with(|| describe(base, &self.target, analysis)).clone()
    }
}

fn describe(base: Value, target: &Target, analysis: &mut AccessAnalysis) -> Option<Source> {
    let Some(own_space) = base.space() else {
        let (space, alignment) = place_of(base.as_argument()?, target)?;
        let extent = target.layout.alloc_size(base.ty())?;
        let (kind, parameters) = (SourceKind::Aggregate, Vec::new());
        return Some(Source {
            base,
            kind,
            parameters,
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
        !target.gpu.exists() || Some(space) == target.flat || memory.and_then(|it| target.gpu.space(it)) == Some(space)
    };
    if !is_ordinary(own_space) || !roots.iter().filter_map(|root| root.space()).all(is_ordinary) {
        return None;
    }
    let kinds: Vec<SourceKind> = roots.iter().map(|&root| kind_of(root, target, analysis)).collect::<Option<_>>()?;
    // Constant memory keeps the promises of every other kind.
    let mut weaker = kinds.iter().copied().filter(|&kind| kind != SourceKind::Constant);
    let kind = weaker.next().unwrap_or(SourceKind::Constant);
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
    let parameters = roots.iter().zip(kinds).filter(|&(_, kind)| kind == SourceKind::Parameter);
    let parameters = parameters.filter_map(|(root, _)| root.as_argument()).collect();
    Some(Source { base, kind, parameters, is_choice, space, extent, is_whole_object, alignment })
}

/// The pointers that `pointer` is computed from.
fn roots(pointer: Value, target: &Target) -> Option<Vec<Value>> {
    let sources = |pointer: Value| match pointer.operator() {
        _ if is_in_constant_memory(pointer, target) => 0..0,
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => 0..1,
        Some(Opcode::Select) => 1..3,
        Some(Opcode::Phi) if pointer.operand_count() <= MOST_STEPS => 0..pointer.operand_count(),
        _ => 0..0,
    };
    let web = Vec::from_iter(reach([pointer], |it| sources(it).map(move |index| it.operand(index))).take(MOST_STEPS));
    (web.len() < MOST_STEPS).then(|| web.into_iter().filter(|&it| sources(it).is_empty()).collect())
}

fn is_in_constant_memory(pointer: Value, target: &Target) -> bool {
    target.gpu.memory_of(pointer) == Some(Memory::Constant)
}

fn kind_of(root: Value, target: &Target, analysis: &mut AccessAnalysis) -> Option<SourceKind> {
    if is_in_constant_memory(root, target) || root.as_variable().is_some_and(|variable| variable.is_immutable()) {
        return Some(SourceKind::Constant);
    }
    let parameter = root.as_argument()?;
    let attributes = parameter.attributes();
    if !attributes.has("byval") {
        return root.is_restricted_input().then_some(SourceKind::CallerOwned);
    }
    let accesses = analysis.of(root);
    let is_unwritten = accesses.escape.is_none() && accesses.writes().next().is_none();
    if !target.gpu.is_in_parameter_memory(parameter) {
        return is_unwritten.then_some(SourceKind::CallerOwned);
    }
    // A cast may rely on where the back end puts the parameter, and new uses can change that.
    let is_cast = |(pointer, _): &(Value, _)| pointer.is(Opcode::AddrSpaceCast);
    let stays = attributes.has_any(target.features.parameter_in_place.as_slice())
        || (is_unwritten && !accesses.pointers.iter().any(is_cast));
    stays.then_some(SourceKind::Parameter)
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
    let extent = passed.max(attributes.number("dereferenceable")).unwrap_or(0);
    (extent, target.is_in_kernel() && passed.is_some(), attributes.number("align").unwrap_or(1))
}
