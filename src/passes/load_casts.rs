//! `spacefold-load-casts`: when all users of a load are the same no-op cast, in any blocks, loads that type.
//!
//! ```text
//! %v = load i32, ptr %p                   %v = load float, ptr %p
//! ...                               =>
//! %a = bitcast i32 %v to float
//! ...
//! %b = bitcast i32 %v to float
//! ```
//!
//! # Why it is sound
//!
//! A `bitcast` means a store followed by a load of the other type, so for whole bytes the new load gives what each cast
//! gave. It stands where the old one stood, and reads the same bytes once. An `addrspacecast` may change width and
//! null, so it never folds. `inttoptr` and `ptrtoint` keep the bits but not the provenance, so they fold only under the
//! `int-ptr` option.

use crate::Set;
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, Inst, Layout, Opcode, Type, TypeKind};

/// Why a load keeps its type, though all its users are the same cast.
#[derive(Clone, Copy, Debug)]
enum Decline {
    Volatile,
    Atomic,
    SwiftError,
    Provenance,
    NotBitwise,
}

impl Decline {
    fn explain(self) -> &'static str {
        match self {
            Self::Volatile => "it is volatile",
            Self::Atomic => "it is atomic",
            Self::SwiftError => "it reads a swifterror slot",
            Self::Provenance => "folding a cast between integer and pointer needs the int-ptr option",
            Self::NotBitwise => "the two types are not the same bytes in memory",
        }
    }
}

pub fn run(context: &Context, function: Function) {
    // Casts are far rarer than loads, so the search starts from them.
    let is_cast = |inst: &Inst| matches!(inst.opcode(), Opcode::BitCast | Opcode::IntToPtr | Opcode::PtrToInt);
    let sources = function.instructions().filter(is_cast).filter_map(|cast| cast.operand(0).as_inst());
    let mut seen = Set::default();
    let loads: Vec<Inst> = sources.filter(|&source| source.is(Opcode::Load) && seen.insert(source)).collect();
    for mut load in loads {
        while let Some(casts) = identical_casts(load) {
            if let Err(reason) = check(context, load, casts[0]) {
                context.missed("LoadKeepsType", load, || format!("load keeps its type: {}", reason.explain()));
                break;
            }
            if !context.permits("FoldedLoadCasts", load) {
                break;
            }
            load = fold(load, &casts);
            context.changed(function, Change::Instructions);
            context.applied("FoldedLoadCasts", load, || format!("folded {} identical casts into a load", casts.len()));
        }
    }
}

/// The users of `load`, if there are any and all are one kind of cast to one type.
fn identical_casts(load: Inst) -> Option<Vec<Inst>> {
    let users: Vec<Inst> = load.uses().into_iter().map(|at| at.inst()).collect::<Option<_>>()?;
    let (opcode, ty) = users.first().map(|first| (first.opcode(), first.ty()))?;
    let is_cast = matches!(opcode, Opcode::BitCast | Opcode::IntToPtr | Opcode::PtrToInt);
    (is_cast && users.iter().all(|user| user.opcode() == opcode && user.ty() == ty)).then_some(users)
}

fn check(context: &Context, load: Inst, cast: Inst) -> Result<(), Decline> {
    let layout = context.module.layout();
    let (from, to) = (load.ty(), cast.ty());
    let keeps_bits = cast.is(Opcode::BitCast)
        || (layout.size_in_bits(from.scalar()) == layout.size_in_bits(to.scalar())
            && from.space().or(to.space()).is_some_and(|space| layout.is_integral(space)));
    if load.is_volatile() {
        Err(Decline::Volatile)
    } else if load.is_atomic() {
        Err(Decline::Atomic)
    } else if load.operand(0).is_swift_error() {
        Err(Decline::SwiftError)
    } else if !keeps_bits || !is_whole_bytes(from, layout) || !is_whole_bytes(to, layout) {
        Err(Decline::NotBitwise)
    } else if cast.opcode() != Opcode::BitCast && !context.options.int_ptr {
        Err(Decline::Provenance)
    } else {
        Ok(())
    }
}

/// Whether a value fills the bytes that it is stored in. Otherwise only a load of the stored type reads it back.
fn is_whole_bytes(ty: Type, layout: Layout) -> bool {
    let bits = layout.size_in_bits(ty).or_else(|| layout.size_in_bits(ty.scalar()));
    ty.kind() != TypeKind::Other && bits.is_some_and(|bits| bits.is_multiple_of(8))
}

fn fold(old: Inst, casts: &[Inst]) -> Inst {
    let builder = Builder::before(old);
    let new = builder.load(casts[0].ty(), old.operand(0), old.alignment());
    new.copy_load_metadata(old);
    new.take_name(old.value());
    let inverse = match casts[0].opcode() {
        Opcode::IntToPtr => Opcode::PtrToInt,
        Opcode::PtrToInt => Opcode::IntToPtr,
        same => same,
    };
    casts.iter().for_each(|cast| cast.replace_with(new.value()));
    // Only debug information uses the old load now. Erasing a cast back hands that to the new load.
    let back = builder.cast(inverse, new.value(), old.ty());
    old.replace_with(back);
    back.as_inst().filter(|&back| back != new).into_iter().for_each(Inst::erase);
    new
}
