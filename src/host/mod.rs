//! The Rust side of the shim: what LLVM's pass manager asks of the plugin, and what it lends to a pass.

mod analyses;
mod context;
mod entry;
mod ffi;
mod guard;
mod pipeline;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub use context::{Context, OPT_OUT};
pub(crate) use entry::export_plugin;
pub use entry::{Driver, MOST_PASSES, Pass, Run, plugin_info};
pub use ffi::{Analyses, Change, PluginInfo, Point};
pub use pipeline::{FunctionPipeline, ModulePipeline, Parser, Stage};

/// Whether LLVM's own `-assume-default-is-flat-addrspace` was given.
pub fn default_space_is_flat() -> bool {
    // SAFETY: LLVM registers that option as a `cl::opt<bool>`.
    unsafe { ffi::sf_command_line_flag("assume-default-is-flat-addrspace".into()) }
}

/// The value of each `-spacefold-options`.
pub fn command_line_options() -> impl Iterator<Item = String> {
    let option = |index| String::from_utf8_lossy(ffi::sf_command_line_option(index).bytes()).into_owned();
    (0..ffi::sf_command_line_option_count()).map(option)
}

/// The value of `-spacefold-decisions-file`, if it has one.
pub fn decisions_file() -> Option<PathBuf> {
    Some(ffi::sf_decisions_file().bytes()).filter(|path| !path.is_empty()).map(|path| OsStr::from_bytes(path).into())
}
