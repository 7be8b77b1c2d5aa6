//! Declarations of the shim's pass manager, analysis and diagnostic functions.

use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

use crate::ir::ffi::Text;
use crate::ir::{Block, Call, Function, Inst, Module, Space, Value};

/// Declares a handle for one of LLVM's objects that Rust only passes back.
macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(NonNull<c_void>);
    )*};
}
opaque!(PassBuilder, ModuleAnalyses, FunctionAnalyses, ModulePasses, FunctionPasses);

/// LLVM's `PassPluginLibraryInfo`, which the shim fills in. The shim checks the size.
#[repr(C)]
pub struct PluginInfo(pub [usize; if cfg!(has_codegen_callback) { 5 } else { 4 }]);

/// A place in LLVM's default pipelines.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Point {
    /// Before any stock pass.
    Start,
    /// After the first clean-up, before the interprocedural passes and the inliner.
    Simplify,
    /// After inlining, before vectorisation and `amdgpu-attributor`.
    Optimize,
    /// After `amdgpu-attributor`.
    Last,
    /// At the start of link-time optimisation.
    LinkStart,
    /// At its end.
    LinkLast,
}

/// How much of a function was changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
#[repr(u8)]
pub enum Change {
    #[default]
    Nothing,
    /// Instructions or attributes, but no block or edge.
    Instructions,
    ControlFlow,
}

include!(concat!(env!("OUT_DIR"), "/mirrored.rs"));

/// One function's analyses. Each question goes to LLVM's manager, so no answer outlives a change that is reported.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Analyses {
    pub(super) manager: FunctionAnalyses,
    pub(super) function: Function,
}

/// The bits of an integer that are known to be zero and one. Bits beyond its width are in neither.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KnownBits {
    pub zero: u64,
    pub one: u64,
}

#[repr(C)]
pub struct Bounds {
    pub min: i64,
    pub max: i64,
}

// Unit tests have no host to lend them LLVM.
#[cfg_attr(test, link(name = "LLVM"))]
unsafe extern "C" {
    pub fn sf_plugin_info(info: &mut PluginInfo, version: *const c_char);
    pub safe fn sf_command_line_option_count() -> usize;
    pub safe fn sf_command_line_option(index: usize) -> Text<'static>;
    pub safe fn sf_decisions_file() -> Text<'static>;
    pub fn sf_command_line_flag(name: Text) -> bool;

    pub safe fn sf_module_pipeline(builder: PassBuilder, text: Text) -> Option<ModulePasses>;
    pub safe fn sf_function_pipeline(builder: PassBuilder, text: Text) -> Option<FunctionPasses>;
    pub fn sf_drop_module_pipeline(passes: ModulePasses);
    pub fn sf_drop_function_pipeline(passes: FunctionPasses);
    pub fn sf_run_module_pipeline(passes: ModulePasses, module: Module, analyses: ModuleAnalyses) -> bool;
    pub fn sf_run_function_pipeline(passes: FunctionPasses, function: Function, analyses: FunctionAnalyses) -> bool;
    pub safe fn sf_invalidate(analyses: FunctionAnalyses, function: Function, change: Change);
    pub safe fn sf_forget(analyses: FunctionAnalyses, function: Function);

    pub fn sf_remarks_enabled(module: Module, pass: *const c_char) -> bool;
    pub fn sf_remark(pass: *const c_char, missed: bool, name: Text, at: Value, message: Text);
    pub safe fn sf_error(module: Module, message: Text);
    pub safe fn sf_gate_enabled(module: Module) -> bool;
    pub safe fn sf_gate_permits(module: Module, step: Text, subject: Text) -> bool;

    pub safe fn sf_flat_space(of: Analyses) -> Space;
    pub safe fn sf_is_noop_cast(of: Analyses, from: Space, to: Space) -> bool;
    pub fn sf_assumed_space(of: Analyses, pointer: Value) -> Space;
    pub safe fn sf_predicated_space(of: Analyses, condition: Value, space: &mut Space) -> Option<Value>;
    pub safe fn sf_flat_operands(of: Analyses, call: Call) -> u64;
    pub fn sf_rewrite_intrinsic(of: Analyses, call: Call, old: Value, new: Value) -> Option<Value>;
    pub fn sf_expand_transfer(of: Analyses, call: Call) -> bool;
    pub fn sf_dominates(of: Analyses, first: Inst, second: Inst) -> bool;
    pub fn sf_block_dominates(of: Analyses, first: Block, second: Block) -> bool;
    pub fn sf_immediate_dominator(of: Analyses, block: Block) -> Option<Block>;
    pub fn sf_loop_header(of: Analyses, block: Block) -> Option<Block>;
    pub safe fn sf_trip_count(of: Analyses, header: Block) -> u32;
    pub safe fn sf_loop_size(of: Analyses, header: Block) -> u64;
    pub safe fn sf_has_unroll_hint(of: Analyses, header: Block) -> bool;
    pub safe fn sf_loop_has(of: Analyses, header: Block, name: Text) -> bool;
    pub safe fn sf_mark_loop(of: Analyses, header: Block, name: Text);
    pub fn sf_assume_holds_at(of: Analyses, assume: Inst, at: Inst) -> bool;
    pub fn sf_move_debug_uses(of: Analyses, from: Inst, to: Value);
    pub fn sf_known_bits(of: Analyses, integer: Value) -> KnownBits;
    pub fn sf_value_range(integer: Value) -> Bounds;
    pub fn sf_evolution_range(of: Analyses, integer: Value) -> Bounds;
}
