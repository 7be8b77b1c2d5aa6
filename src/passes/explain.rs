//! `spacefold-explain`: says why each stack object is still there, and names the generic accesses that no other pass
//! looks at. It changes nothing, and does no work unless remarks are read.

use crate::Set;
use crate::analysis::{AccessAnalysis, Accesses, Content, Effort, addresses};
use crate::cost::{Rewrite, Stance};
use crate::gpu::assembly::words;
use crate::gpu::{self, Intrinsic, Runtime};
use crate::host::Context;
use crate::ir::{Call, Inst, Opcode, Space, Value};

/// The most values that are looked at to tell what an index is made of.
const MOST_TERMS: usize = 64;
/// In instructions.
const LONGEST_COPY_LOOP: usize = 12;

/// A remark's name, the instruction to blame, and the words after "stays".
type Cause = (&'static str, Option<Inst>, String);

pub fn run(context: &Context) {
    if !context.wants_remarks() || context.options.before_link || !gpu::of(context.module).exists() {
        return;
    }
    let mut analysis = AccessAnalysis::new(context, Effort::Quick);
    for function in context.module.definitions() {
        if !context.may_change(function) {
            context.missed("LeftAlone", function, || "the function has opted out, or is not optimised".into());
            continue;
        }
        if Stance::of(function, Rewrite::Spaces) == Stance::Hold {
            context.missed("HeldBack", function, || "accesses stay generic: a recorded decision says so".into());
        }
        for object in function.instructions().filter(|inst| inst.is(Opcode::Alloca)) {
            let Some(size) = context.module.layout().alloca_size(object) else {
                context.missed("DynamicStack", object, || "stack object stays: its size is chosen at run time".into());
                continue;
            };
            let (name, by, why) = cause(&analysis.of(object.value()));
            let at = by.filter(|inst| inst.function() == function).unwrap_or(object);
            context.missed(name, at, || format!("stack object of {size} bytes stays: {why}"));
        }
        function.calls().for_each(|call| explain_call(context, call));
    }
}

fn cause(accesses: &Accesses) -> Cause {
    let callee = |inst: Inst| inst.as_call()?.callee().filter(|_| Intrinsic::of(inst).is_none());
    if let Some(escape) = accesses.escape {
        let by = escape.user.as_inst();
        let call = by.and_then(Inst::as_call).filter(|&call| Runtime::of(call) == Some(Runtime::Inert));
        return match call.and_then(Call::callee) {
            Some(runtime) => ("PrintfBuffer", by, format!("it holds the arguments of {}", runtime.name())),
            None => ("StackEscapes", by, format!("its address {}", escape.reason)),
        };
    }
    // Of several instructions, one with a source line is the one to name.
    let first = |sites: &mut dyn Iterator<Item = Inst>| sites.min_by_key(|inst| inst.location().is_none());
    let sites = || accesses.list.iter().map(|access| access.site);
    if let Some(call) = first(&mut sites().filter(|&site| callee(site).is_some())) {
        let name = callee(call).map(|it| it.name()).unwrap_or_default();
        return match call.as_call().and_then(Runtime::of) {
            Some(Runtime::Inert) => ("PrintfBuffer", Some(call), format!("it holds the arguments of {name}")),
            _ => ("PassedToCall", Some(call), format!("it is passed to {name}, which is not inlined")),
        };
    }
    if let Some(access) = first(&mut accesses.list.iter().filter(|it| !it.is_plain()).map(|it| it.site)) {
        return ("VolatileObject", Some(access), "an access is volatile or atomic".into());
    }
    let varying = accesses.list.iter().filter(|access| access.offsets.single().is_none()).map(|access| access.site);
    let (whole, varying): (Vec<_>, Vec<_>) = varying.partition(|&site| is_in_expanded_copy(site));
    let own: Set<Value> = accesses.pointers.iter().map(|pointer| pointer.0).collect();
    let (counted, chosen): (Vec<_>, Vec<_>) = varying.into_iter().partition(|&site| follows_a_counter(site, &own));
    match (first(&mut chosen.into_iter()), first(&mut counted.into_iter())) {
        (Some(access), _) if is_copy(accesses, &own) => {
            ("IndexedCopy", Some(access), "it is a copy, with an index that is known only at run time".into())
        }
        (Some(access), _) => ("RunTimeIndex", Some(access), "its index is known only at run time".into()),
        (_, Some(access)) => ("LoopNotUnrolled", Some(access), "a loop that indexes it is not unrolled".into()),
        _ => (
            "NotSplit",
            first(&mut whole.into_iter().chain(sites())),
            "it is used as a whole, or is chosen among others".into(),
        ),
    }
}

/// Whether something fills the object from other memory: at once, piece by piece, or in a loop.
fn is_copy(accesses: &Accesses, own: &Set<Value>) -> bool {
    let is_from_elsewhere =
        |value: Value| value.as_inst().is_some_and(|load| load.is(Opcode::Load) && !own.contains(&load.operand(0)));
    let loaded =
        || accesses.writes().filter(|it| matches!(it.content, Content::Value(value) if is_from_elsewhere(value)));
    accesses.writes().any(|write| matches!(write.content, Content::Copy(_)))
        || loaded().filter(|write| write.offsets.single().is_some()).count() > 1
        || loaded().any(|write| follows_a_counter(write.site, own))
}

/// Whether the access is in a loop that [stands for](crate::rewrite::transfer) a `memcpy` or a `memset`. All of such a
/// loop is at the call's place in the source, and its counter is itself the offset in bytes.
fn is_in_expanded_copy(access: Inst) -> bool {
    let body = Vec::from_iter(access.block().instructions().take(LONGEST_COPY_LOOP + 1));
    let is_counter = |it: Value| it.as_inst().is_some_and(|it| it == body[0] || it == body[1]);
    let is_part = |inst: &Inst| match inst.opcode() {
        Opcode::GetElementPtr => inst.operands().count() == 2 && is_counter(inst.operand(1)),
        Opcode::Load | Opcode::Store => inst.location() == body[1].location(),
        _ => inst.as_call().is_none(),
    };
    (2..=LONGEST_COPY_LOOP).contains(&body.len())
        && body[0].is(Opcode::Phi)
        && body[1].is(Opcode::Add)
        && access.block().predecessors().any(|block| block == access.block())
        && body.iter().all(is_part)
}

/// Whether the addresses that `access` has in the object are made of constants and loop counters alone.
fn follows_a_counter(access: Inst, own: &Set<Value>) -> bool {
    let pointers = addresses(access).into_iter().map(|address| access.operand(address.index));
    let (mut work, mut seen) = (Vec::from_iter(pointers.filter(|pointer| own.contains(pointer))), Set::default());
    let mut has_counter = false;
    while let Some(value) = work.pop() {
        // A call that gives the object's address is one of our pins.
        let is_object = value.is(Opcode::Alloca) || (value.is(Opcode::Call) && own.contains(&value));
        if value.is_constant() || is_object || !seen.insert(value) {
            continue;
        }
        let is_arithmetic = |inst: &Inst| inst.as_call().is_none() && addresses(*inst).is_empty();
        let Some(inst) = value.as_inst().filter(is_arithmetic).filter(|_| seen.len() <= MOST_TERMS) else {
            return false;
        };
        has_counter |= inst.is(Opcode::Phi);
        work.extend(inst.operands());
    }
    has_counter
}

/// The reader of the finished code knows whether these became generic accesses.
fn explain_call(context: &Context, call: Call) {
    if let Some(assembly) =
        call.inline_asm().filter(|assembly| words(&assembly.text.replace("::", ".")).any(is_generic_access))
    {
        context.missed("InlineAssembly", call.inst(), || format!("inline assembly stays as it is: {}", assembly.text));
    } else if let (Some(Intrinsic::Instruction(_)), Some(name)) = (Intrinsic::of(call.inst()), call.intrinsic())
        && call.arguments().any(|argument| argument.space() == Some(Space::GENERIC))
    {
        context.missed("Intrinsic", call.inst(), || format!("{name} is given a generic address"));
    }
}

/// Whether a word of assembly is an instruction that accesses memory and names no space.
fn is_generic_access(word: &str) -> bool {
    const STARTS: [&str; 14] = [
        "ld.",
        "ldu.",
        "st.",
        "atom.",
        "red.",
        "ldmatrix.",
        "stmatrix.",
        "mbarrier.",
        "cp.async.mbarrier.",
        "wmma.load.",
        "wmma.store.",
        "flat_load",
        "flat_store",
        "flat_atomic",
    ];
    STARTS.iter().any(|start| word.starts_with(start))
        && !word.split('.').any(|part| ["global", "shared", "local", "const", "param", "pending_count"].contains(&part))
}
