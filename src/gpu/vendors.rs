//! The list of vendors, and the one classifier of calls, which asks them.

use std::cell::RefCell;

use super::amdgpu::Amdgpu;
use super::builtins::{Intrinsic, MemIntrinsic, Runtime};
use super::features::Features;
use super::interface::{Gpu, GpuRef};
use super::nvptx::Nvptx;
use crate::Map;
use crate::ir::{Call, Function, Module, Slot, Value};

/// By the first part of their triple.
const VENDORS: [(&str, GpuRef); 3] = [("nvptx", &Nvptx), ("nvptx64", &Nvptx), ("amdgcn", &Amdgpu)];

struct NoGpu;

impl Gpu for NoGpu {
    fn features(&self) -> &'static Features {
        &Features::NONE
    }
}

/// The module's GPU, which may not exist.
pub fn of(module: Module) -> GpuRef {
    named(&module.architecture())
}

pub fn named(architecture: &str) -> GpuRef {
    VENDORS.iter().find(|row| row.0 == architecture).map_or(&NoGpu, |row| row.1)
}

impl Intrinsic {
    /// What a value is a call of.
    pub fn of(value: impl Into<Value>) -> Option<Self> {
        Self::declared_by(value.into().as_call()?.called_value().as_function()?)
    }

    pub fn declared_by(function: Function) -> Option<Self> {
        thread_local!(static KNOWN: RefCell<Map<usize, Intrinsic>> = RefCell::default());
        let id = function.intrinsic_id()?;
        Some(KNOWN.with_borrow_mut(|known| *known.entry(id).or_insert_with(|| Self::classify(function))))
    }

    fn classify(function: Function) -> Self {
        let name = function.intrinsic().and_then(|name| name.strip_prefix("llvm.")).unwrap_or_default();
        let is_in = |families: &[&str]| families.iter().any(|family| name.starts_with(family));
        VENDORS.iter().find_map(|row| row.1.classify(name)).unwrap_or(match name {
            "memcpy" | "memcpy.inline" => Self::Memory(MemIntrinsic::Copy),
            "memmove" => Self::Memory(MemIntrinsic::Move),
            "memset" | "memset.inline" => Self::Memory(MemIntrinsic::Fill),
            "masked.load" => Self::Memory(MemIntrinsic::MaskedLoad),
            "masked.store" => Self::Memory(MemIntrinsic::MaskedStore),
            "masked.gather" => Self::Memory(MemIntrinsic::Gather),
            "masked.scatter" => Self::Memory(MemIntrinsic::Scatter),
            "lifetime.start" => Self::LifetimeStart,
            "lifetime.end" => Self::LifetimeEnd,
            "experimental.noalias.scope.decl" | "fake.use" | "prefetch" | "stackrestore" | "var.annotation" => {
                Self::Inert
            }
            "assume" | "is.constant" | "objectsize" => Self::Query,
            "launder.invariant.group" | "strip.invariant.group" | "threadlocal.address" => Self::Identity,
            "annotation" | "ptr.annotation" => Self::Identity,
            "ptrmask" => Self::Mask,
            "trap" | "debugtrap" | "ubsantrap" => Self::Trap,
            "read_register" | "read_volatile_register" => Self::UnknownCode,
            _ if is_in(&["dbg.", "invariant."]) => Self::Inert,
            _ if function.has("nocallback") && !is_in(&["coro.", "experimental.gc.", "icall."]) => Self::Other,
            _ => Self::UnknownCode,
        })
    }
}

impl MemIntrinsic {
    pub fn of(inst: impl Into<Value>) -> Option<Self> {
        if let Intrinsic::Memory(kind) = Intrinsic::of(inst)? { Some(kind) } else { None }
    }
}

impl Runtime {
    pub fn of(call: Call) -> Option<Self> {
        let callee = call.callee().filter(|callee| callee.is_declaration() && call.is_plain())?;
        // `nobuiltin` says that the name is not the library's.
        let is_library = || !call.has(Slot::Function, "nobuiltin");
        match (callee.name().as_str(), call.argument_count(), call.space()) {
            ("malloc", 1, Some(_)) if is_library() => Some(Self::Allocate { zeroed: false }),
            ("calloc", 2, Some(_)) if is_library() => Some(Self::Allocate { zeroed: true }),
            ("free", 1, _) if is_library() => Some(Self::Free),
            ("printf" | "__assert_fail", ..) => Some(Self::Inert),
            (name, ..) => of(callee.module()).inert_functions().contains(&name).then_some(Self::Inert),
        }
    }
}
