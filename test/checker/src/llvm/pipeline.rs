//! Runs passes and code generation in this process, through the C++ shim.

use super::{Module, copy_text};
use crate::Target;
use anyhow::{Result, bail};
use llvm_sys::prelude::LLVMModuleRef;
use std::ffi::{CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Once;

/// Appends each text that the shim sends to a list.
#[repr(C)]
struct Sink {
    texts: Handle,
    write: unsafe extern "C" fn(Handle, Text, usize),
}

fn sink(texts: &mut Vec<String>) -> Sink {
    unsafe extern "C" fn write(texts: Handle, start: Text, length: usize) {
        // SAFETY: the shim passes the range of a live string, and uses a sink only during
        // the call that it was made for.
        unsafe { (*texts.cast::<Vec<String>>()).push(copy_text(start, length)) }
    }
    Sink { texts: std::ptr::from_mut(texts).cast(), write }
}

type Handle = *mut c_void;
type Text = *const c_char;

unsafe extern "C" {
    fn checker_register_targets();
    fn checker_new_machine(triple: Text, processor: Text, features: Text, errors: Sink) -> Handle;
    fn checker_free_machine(machine: Handle);
    fn checker_load_plugin(path: Text, errors: Sink) -> Handle;
    fn checker_free_plugin(plugin: Handle);
    fn checker_run_passes(
        module: LLVMModuleRef,
        machine: Handle,
        plugin: Handle,
        pipeline: Text,
        remarks: Sink,
        errors: Sink,
    );
    fn checker_compile(module: LLVMModuleRef, machine: Handle, assembly: Sink, remarks: Sink, errors: Sink);
}

fn unless_errors<T>(errors: &[String], value: T) -> Result<T> {
    if !errors.is_empty() {
        bail!("{}", errors.join("; ").trim_end());
    }
    Ok(value)
}

/// Whether a pipeline is built with the plugin's passes and callbacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plugins {
    Loaded,
    Stock,
}

/// Both targets' back ends, and the plugin under test.
pub struct Compiler {
    nvptx: Handle,
    amdgpu: Handle,
    plugin: Handle,
}

impl Compiler {
    pub fn new(plugin: Option<&Path>) -> Result<Self> {
        static REGISTER: Once = Once::new();
        // SAFETY: runs once, before any target is looked up.
        REGISTER.call_once(|| unsafe { checker_register_targets() });
        let path = plugin.map(std::path::absolute).transpose()?;
        let path = path.map(|path| CString::new(path.as_os_str().as_bytes())).transpose()?;
        let mut errors = Vec::new();
        // SAFETY: all strings are terminated and outlive the calls.
        let compiler = unsafe {
            Self {
                nvptx: checker_new_machine(
                    c"nvptx64-nvidia-cuda".as_ptr(),
                    c"sm_90".as_ptr(),
                    c"+ptx80".as_ptr(),
                    sink(&mut errors),
                ),
                amdgpu: checker_new_machine(
                    c"amdgcn-amd-amdhsa".as_ptr(),
                    c"gfx942".as_ptr(),
                    c"".as_ptr(),
                    sink(&mut errors),
                ),
                plugin: path.map_or(null_mut(), |path| checker_load_plugin(path.as_ptr(), sink(&mut errors))),
            }
        };
        unless_errors(&errors, compiler)
    }

    fn machine(&self, module: &Module) -> Result<Handle> {
        Ok(match Target::of(module)? {
            Target::Nvptx => self.nvptx,
            Target::Amdgpu => self.amdgpu,
        })
    }

    /// Rejects a pipeline that does not parse, and runs nothing.
    pub fn validate(&self, pipeline: &str) -> Result<()> {
        let (pipeline, mut remarks, mut errors) = (CString::new(pipeline)?, Vec::new(), Vec::new());
        // SAFETY: the handles are live, and the shim accepts a null module.
        unsafe {
            checker_run_passes(
                null_mut(),
                self.amdgpu,
                self.plugin,
                pipeline.as_ptr(),
                sink(&mut remarks),
                sink(&mut errors),
            );
        }
        unless_errors(&errors, ())
    }

    /// Runs `pipeline`, and returns "PASS NAME" for each rewrite that the plugin remarked on.
    pub fn run(&self, module: &mut Module, pipeline: &str, plugins: Plugins) -> Result<Vec<String>> {
        let (machine, pipeline) = (self.machine(module)?, CString::new(pipeline)?);
        let plugin = if plugins == Plugins::Loaded { self.plugin } else { null_mut() };
        let (mut remarks, mut errors) = (Vec::new(), Vec::new());
        // SAFETY: the handles are live, and nothing else borrows the module.
        unsafe {
            checker_run_passes(module.raw, machine, plugin, pipeline.as_ptr(), sink(&mut remarks), sink(&mut errors));
        }
        unless_errors(&errors, remarks)
    }

    /// Returns the module's assembly.
    pub fn compile(&self, module: Module) -> Result<String> {
        let machine = self.machine(&module)?;
        let (mut assembly, mut remarks, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        // SAFETY: the handle is live, and we own the module.
        unsafe {
            checker_compile(module.raw, machine, sink(&mut assembly), sink(&mut remarks), sink(&mut errors));
        }
        unless_errors(&errors, assembly.concat())
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: each handle is ours, or null.
        unsafe {
            checker_free_machine(self.nvptx);
            checker_free_machine(self.amdgpu);
            checker_free_plugin(self.plugin);
        }
    }
}
