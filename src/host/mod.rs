//! The Rust side of the shim: what LLVM's pass manager asks of the plugin, and what it lends to a pass.

mod analyses;
mod context;
mod entry;
mod ffi;
mod guard;
mod pipeline;

pub use analyses::{Analyses, KnownBits};
pub use context::{Change, Context};
pub use pipeline::{FunctionPipeline, ModulePipeline, Point, Registry, Stage};

/// Whether LLVM's own `-assume-default-is-flat-addrspace` was given.
pub fn default_space_is_flat() -> bool {
    // SAFETY: LLVM registers that option as a `cl::opt<bool>`.
    unsafe { ffi::sf_command_line_flag("assume-default-is-flat-addrspace".into()) }
}
