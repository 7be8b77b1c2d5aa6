//! Gives meaning to calls of intrinsics, runtime functions and inline assembly.

use super::code::{Access, Op, Promises, Scope, Update};
use super::compute::{Pure, Rule};
use super::memory::{CLUSTER, CONSTANT, GENERIC, GLOBAL, SHARED, STACK};
use super::numbers::{self, Flags};
use super::value::{Kind, Shape};
use super::wave::Wave;
use super::{Run, Stop, fault, legal};
use crate::llvm::{Opcode::*, RmwOp::*};
use std::rc::Rc;

pub enum Builtin {
    /// The spaces and alignments are those of the destination, then the source.
    Copy {
        spaces: [u32; 2],
        aligns: [u64; 2],
        may_overlap: bool,
    },
    Fill {
        space: u32,
        align: u64,
    },
    /// Each has the access of the first lane.
    MaskedLoad(Access),
    MaskedStore(Access),
    Lifetime {
        space: u32,
        starts: bool,
    },
    Assume,
    Trap,
    Barrier(Scope),
    Index(Register, usize),
    HiddenArguments,
    DispatchPacket,
    ArgumentSegment,
    KernelNumber,
    Wave(Wave),
    IsIn(u32),
    MapToBlock,
    Constant(u64),
    /// The generic address of an offset in shared memory, as an integer.
    SharedToGeneric,
    Malloc,
    Free,
    Printf,
}

#[derive(Clone, Copy)]
pub enum Register {
    Thread,
    Block,
    BlockSize,
    GridSize,
}

/// The types of a call, and the `align` attribute of each argument.
pub struct Signature {
    pub result: Rc<Shape>,
    pub arguments: Vec<Rc<Shape>>,
    pub aligns: Vec<u64>,
}

impl Signature {
    fn pure(&self, rule: Rule) -> Op {
        Op::Pure(Pure { rule, from: self.arguments[0].clone(), to: self.result.clone() })
    }

    fn access(&self, space: u32, atomic: Option<Scope>) -> Access {
        let shape = self.arguments.get(1).unwrap_or(&self.result).clone();
        Access { space, align: shape.size() as u64, shape, volatile: false, atomic, unchanging: false }
    }

    /// The access of a vector's first lane through the argument at `pointer`.
    fn first_lane(&self, vector: &Shape, pointer: usize) -> Access {
        let (space, align, shape) =
            (self.arguments[pointer].space(), self.aligns[pointer], vector.members[0].1.clone());
        Access { space, align, shape, volatile: false, atomic: None, unchanging: false }
    }
}

/// Removes the types from the end of an intrinsic's name.
fn without_types(mut name: &str) -> &str {
    while let Some((rest, last)) = name.rsplit_once('.') {
        let mut letters = last.chars();
        if !(matches!(letters.next(), Some('i' | 'f' | 'p' | 'v'))
            && letters.next().is_some_and(|c| c.is_ascii_digit()))
        {
            break;
        }
        name = rest;
    }
    name
}

/// Whether a call to the declaration `name` does nothing that one can see in a run.
pub fn is_inert(name: &str) -> bool {
    let inert = [
        "llvm.experimental.noalias.scope.decl",
        "llvm.invariant.",
        "llvm.donothing",
        "llvm.fake.use",
        "llvm.sideeffect",
        "llvm.nvvm.membar.",
        "llvm.nvvm.barrier.cluster.arrive",
        "llvm.amdgcn.end.cf",
        "llvm.amdgcn.s.barrier.signal",
        "llvm.amdgcn.wave.barrier",
    ];
    inert.iter().any(|prefix| name.starts_with(prefix))
}

/// The meaning of a call to the declaration `name`.
pub fn declared(name: &str, call: &Signature) -> Run<Op> {
    let unknown = || Stop::Unsupported(format!("a call to {name}"));
    let space = |index: usize| call.arguments[index].space();
    let Some(intrinsic) = name.strip_prefix("llvm.").map(without_types) else {
        return Ok(Op::Builtin(match (name, call.arguments.len()) {
            ("malloc", 1) => Builtin::Malloc,
            ("free", 1) => Builtin::Free,
            ("vprintf", 2) => Builtin::Printf,
            ("__assertfail" | "__assert_fail", _) => Builtin::Trap,
            _ => return Err(unknown()),
        }));
    };
    Ok(Op::Builtin(match intrinsic {
        "memcpy" | "memcpy.inline" | "memmove" => Builtin::Copy {
            spaces: [space(0), space(1)],
            aligns: [call.aligns[0], call.aligns[1]],
            may_overlap: intrinsic == "memmove",
        },
        "memset" | "memset.inline" => Builtin::Fill { space: space(0), align: call.aligns[0] },
        "masked.load" => Builtin::MaskedLoad(call.first_lane(&call.result, 0)),
        "masked.store" => {
            legal::write(space(1))?;
            Builtin::MaskedStore(call.first_lane(&call.arguments[0], 1))
        }
        "lifetime.start" | "lifetime.end" => {
            Builtin::Lifetime { space: space(0), starts: intrinsic.ends_with("start") }
        }
        "assume" => Builtin::Assume,
        "trap" | "amdgcn.unreachable" => Builtin::Trap,
        "amdgcn.s.barrier"
        | "amdgcn.s.barrier.wait"
        | "nvvm.barrier.cta.sync.all"
        | "nvvm.barrier.cta.sync.aligned.all" => Builtin::Barrier(Scope::Block),
        "nvvm.barrier.cluster.wait" => Builtin::Barrier(Scope::Cluster),
        "nvvm.mapa" => Builtin::MapToBlock,
        "amdgcn.implicitarg.ptr" => Builtin::HiddenArguments,
        "amdgcn.dispatch.ptr" => Builtin::DispatchPacket,
        "amdgcn.kernarg.segment.ptr" => Builtin::ArgumentSegment,
        "amdgcn.lds.kernel.id" => Builtin::KernelNumber,
        "annotation" | "ptr.annotation" => return Ok(call.pure(Rule::Cast(LLVMBitCast, Flags::default()))),
        "vector.insert" => return Ok(call.pure(Rule::InsertLanes)),
        "vector.extract" => return Ok(call.pure(Rule::ExtractLanes)),
        "experimental.cttz.elts" => return Ok(call.pure(Rule::FirstSetLane)),
        "uadd.with.overflow" => return Ok(call.pure(Rule::WithCarry(LLVMAdd))),
        "usub.with.overflow" => return Ok(call.pure(Rule::WithCarry(LLVMSub))),
        "umul.with.overflow" => return Ok(call.pure(Rule::WithCarry(LLVMMul))),
        "amdgcn.is.shared" | "nvvm.isspacep.shared" => Builtin::IsIn(SHARED),
        "amdgcn.is.private" | "nvvm.isspacep.local" => Builtin::IsIn(STACK),
        "nvvm.isspacep.global" => Builtin::IsIn(GLOBAL),
        "nvvm.isspacep.const" => Builtin::IsIn(CONSTANT),
        "amdgcn.addrspacecast.nonnull" | "nvvm.internal.addrspace.wrap" => {
            return Ok(call.pure(Rule::Cast(LLVMAddrSpaceCast, Flags::default())));
        }
        _ => {
            let op = index_register(intrinsic)
                .or_else(|| numbers::named(intrinsic).map(|found| call.pure(Rule::Intrinsic(found))))
                .or_else(|| reduction(intrinsic).map(|rule| call.pure(Rule::Reduce(Box::new(rule)))))
                .or_else(|| Wave::named(intrinsic).map(|found| Op::Builtin(Builtin::Wave(found))))
                .or_else(|| scoped_atomic(intrinsic, call));
            return op.ok_or_else(unknown);
        }
    }))
}

fn index_register(name: &str) -> Option<Op> {
    let (name, axis) = name.rsplit_once('.')?;
    let register = match name {
        "nvvm.read.ptx.sreg.tid" | "amdgcn.workitem.id" => Register::Thread,
        "nvvm.read.ptx.sreg.ctaid" | "amdgcn.workgroup.id" => Register::Block,
        "nvvm.read.ptx.sreg.ntid" => Register::BlockSize,
        "nvvm.read.ptx.sreg.nctaid" => Register::GridSize,
        _ => return None,
    };
    Some(Op::Builtin(Builtin::Index(register, ["x", "y", "z"].iter().position(|&known| known == axis)?)))
}

fn reduction(name: &str) -> Option<Rule> {
    let opcode = match name.strip_prefix("vector.reduce.")? {
        "add" => LLVMAdd,
        "mul" => LLVMMul,
        "and" => LLVMAnd,
        "or" => LLVMOr,
        "xor" => LLVMXor,
        other => return numbers::named(other).map(Rule::Intrinsic),
    };
    Some(Rule::Binary(opcode, Flags::default()))
}

fn ptx_update(name: &str, real: bool, signed: bool) -> Option<Update> {
    Some(Update::Rmw(match name {
        "cas" => return Some(Update::CompareAndSwap),
        "add" if real => LLVMAtomicRMWBinOpFAdd,
        "add" => LLVMAtomicRMWBinOpAdd,
        "exch" => LLVMAtomicRMWBinOpXchg,
        "and" => LLVMAtomicRMWBinOpAnd,
        "or" => LLVMAtomicRMWBinOpOr,
        "xor" => LLVMAtomicRMWBinOpXor,
        "inc" => LLVMAtomicRMWBinOpUIncWrap,
        "dec" => LLVMAtomicRMWBinOpUDecWrap,
        "max" if signed => LLVMAtomicRMWBinOpMax,
        "max" => LLVMAtomicRMWBinOpUMax,
        "min" if signed => LLVMAtomicRMWBinOpMin,
        "min" => LLVMAtomicRMWBinOpUMin,
        _ => return None,
    }))
}

fn ptx_scope(name: &str) -> Option<Scope> {
    Some(match name {
        "cta" => Scope::Block,
        "cluster" => Scope::Cluster,
        "gpu" => Scope::Device,
        "sys" => Scope::System,
        _ => return None,
    })
}

/// The back end takes the address as generic, whatever its type says. Its `min` and `max` are signed.
fn scoped_atomic(name: &str, call: &Signature) -> Option<Op> {
    let ["nvvm", "atomic", op, "gen", class, scope] = name.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(Op::Atomic(call.access(GENERIC, Some(ptx_scope(scope)?)), ptx_update(op, class == "f", true)?))
}

/// The meaning of one instruction of inline assembly, whose operands appear in order.
pub fn assembly(text: &str, call: &Signature) -> Run<Op> {
    let unknown = || Stop::Unsupported(format!("the inline assembly \"{text}\""));
    let words: Vec<_> = text.split([' ', '\t', '\n', ',', ';', '{', '}']).filter(|word| !word.is_empty()).collect();
    let identity = || call.pure(Rule::Cast(LLVMBitCast, Flags::default()));
    let spaces = [("global", GLOBAL), ("shared", SHARED)];
    let named = |name: &str| spaces.into_iter().find(|row| name.contains(row.0)).map_or(GENERIC, |row| row.1);
    let returns = call.result.kind != Kind::Void;
    Ok(match (&words[..], call.arguments.len()) {
        ([] | [".reg", ".pred", _], _) if !returns => Op::Nothing,
        ([label], 0) if label.ends_with(':') && !returns => Op::Nothing,
        ([] | ["mov.b64" | "mov.b32" | "mov.b16", "$0", "$1"], 1) if call.arguments[0].bits == call.result.bits => {
            identity()
        }
        (["mov.u32" | "v_mov_b32", "$0", number], 0) => {
            Op::Builtin(Builtin::Constant(number.parse().map_err(|_| unknown())?))
        }
        (["cvt.f32.f16", "$0", "$1"], 1) => {
            let from = Rc::new(Shape { kind: Kind::Half, bits: 16, members: Vec::new() });
            Op::Pure(Pure { rule: Rule::Cast(LLVMFPExt, Flags::default()), from, to: call.result.clone() })
        }
        (["cvta.shared.u64", "$0", "$1"], 1) => Op::Builtin(Builtin::SharedToGeneric),
        (["st.u64", "[$0]", "$1"] | ["flat_store_dwordx2", "$0", "$1"], 2) => Op::Store(call.access(GENERIC, None)),
        ([name @ ("st.global.u64" | "st.shared.u64"), "[$0]", "$1"], 2) => Op::Store(call.access(named(name), None)),
        ([name @ ("ld.u32" | "ld.global.u32" | "ld.shared.u32"), "$0", "[$1]"], 1) => {
            Op::Load(call.access(named(name), None), Promises::default())
        }
        ([name, "$0", "[$1]", "$2"], 2) | ([name, "$0", "[$1]", "$2", "$3"], 3) => {
            inline_atomic(name, call).ok_or_else(unknown)??
        }
        _ => return Err(unknown()),
    })
}

/// `atom`, with its qualifiers in any order.
fn inline_atomic(name: &str, call: &Signature) -> Option<Run<Op>> {
    let (qualifiers, ty) = name.strip_prefix("atom.")?.rsplit_once('.')?;
    let (class, bits) = ty.split_at_checked(1)?;
    let (mut space, mut scope, mut update) = (GENERIC, Scope::Device, None);
    for qualifier in qualifiers.split('.') {
        match (qualifier, ptx_scope(qualifier)) {
            (_, Some(named)) => scope = named,
            ("relaxed" | "acquire" | "release" | "acq_rel", _) => {}
            ("global", _) => space = GLOBAL,
            ("shared" | "shared::cta", _) => space = SHARED,
            ("shared::cluster", _) => space = CLUSTER,
            ("local" | "const" | "param", _) => return Some(fault(format!("no such operation: {name}"))),
            _ => update = Some(ptx_update(qualifier, class == "f", class == "s")?),
        }
    }
    let access = call.access(space, Some(scope));
    let values = if matches!(update?, Update::CompareAndSwap) { 2 } else { 1 };
    let real = access.shape.kind != Kind::Integer && class == "f";
    if bits.parse() != Ok(access.shape.bits) || call.arguments.len() != 1 + values || (class == "f") != real {
        return Some(fault(format!("no such operation: {name} with these operands")));
    }
    Some(Ok(Op::Atomic(access, update?)))
}
