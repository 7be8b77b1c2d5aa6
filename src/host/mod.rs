//! The Rust side of the shim: what LLVM's pass manager asks of the plugin, and what it lends to a pass.

mod analyses;
mod context;
mod entry;
mod ffi;
mod guard;
mod loading;
mod pipeline;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::ir::Module;
use crate::ir::ffi::Text;
pub use analyses::Loop;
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

// SAFETY: these are the shim's signatures.
unsafe extern "C" {
    fn sf_command_line_text(name: Text) -> Text<'static>;
    safe fn sf_source_file(module: Module) -> Text<'static>;
}

/// The value of each `-spacefold-options`.
///
/// NVPTX's linker reads its command line before it can load a plugin, and so refuses our option. There the list rides
/// on one of LLVM's own, which only `-print-changed=diff` reads.
pub fn command_line_options() -> impl Iterator<Item = String> {
    // SAFETY: LLVM registers that option as a `cl::opt<std::string>`.
    let carried = unsafe { sf_command_line_text("print-changed-diff-path".into()) };
    let carried = carried.bytes().strip_prefix(b"spacefold-options=").map(|list| String::from_utf8_lossy(list).into());
    let option = |index| String::from_utf8_lossy(ffi::sf_command_line_option(index).bytes()).into_owned();
    (0..ffi::sf_command_line_option_count()).map(option).chain(carried)
}

/// The file that the module was compiled from, as its compiler was given it.
pub fn source_file(module: Module) -> PathBuf {
    OsStr::from_bytes(sf_source_file(module).bytes()).into()
}

/// The value of `-spacefold-decisions-file`, if it has one.
pub fn decisions_file() -> Option<PathBuf> {
    Some(ffi::sf_decisions_file().bytes()).filter(|path| !path.is_empty()).map(|path| OsStr::from_bytes(path).into())
}
