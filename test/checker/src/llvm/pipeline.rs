//! Runs passes and code generation in this process, through the C++ shim.

use super::{Module, copy_text};
use crate::Target;
use anyhow::{Result, bail};
use llvm_sys::prelude::LLVMModuleRef;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Once, OnceLock};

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
    fn checker_new_machine(triple: Text, processor: Text, features: Text, level: c_int, errors: Sink) -> Handle;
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
    fn checker_compile(
        module: LLVMModuleRef,
        machine: Handle,
        object: bool,
        assembly: Sink,
        remarks: Sink,
        errors: Sink,
    );
}

fn unless_errors<T>(errors: &[String], value: T) -> Result<T> {
    if !errors.is_empty() {
        bail!("{}", errors.join("; ").trim_end());
    }
    Ok(value)
}

/// Whether a pipeline is built with the plugin's passes and callbacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Plugins {
    Loaded,
    Stock,
}

/// In a pipeline, what follows this word runs afterwards without the plugin, as in a second `opt`.
pub const THEN_STOCK: &str = " then stock ";

/// A back end for one processor.
pub struct Machine(Handle);

impl Machine {
    /// `level` is the number in `llc`'s `-O`.
    pub fn new(target: Target, processor: &str, level: u8) -> Result<Self> {
        static REGISTER: Once = Once::new();
        // SAFETY: runs once, before any target is looked up.
        REGISTER.call_once(|| unsafe { checker_register_targets() });
        let (triple, features) = match target {
            Target::Nvptx => (c"nvptx64-nvidia-cuda", c"+ptx80"),
            Target::Amdgpu => (c"amdgcn-amd-amdhsa", c""),
        };
        let (processor, mut errors) = (CString::new(processor)?, Vec::new());
        // SAFETY: all strings are terminated and outlive the call.
        let machine = Self(unsafe {
            checker_new_machine(triple.as_ptr(), processor.as_ptr(), features.as_ptr(), level.into(), sink(&mut errors))
        });
        unless_errors(&errors, machine)
    }

    /// Returns the module's assembly, and leaves the module as instruction selection saw it.
    pub fn compile(&self, module: &mut Module) -> Result<String> {
        self.emit(module, false)
    }

    /// The same, but it makes an object file and drops it. Only that checks inline assembly. NVPTX cannot do it.
    pub fn assemble(&self, module: &mut Module) -> Result<()> {
        self.emit(module, true).map(drop)
    }

    fn emit(&self, module: &mut Module, object: bool) -> Result<String> {
        let (mut assembly, mut remarks, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        // SAFETY: the handle is live, and nothing else borrows the module.
        unsafe {
            checker_compile(module.raw, self.0, object, sink(&mut assembly), sink(&mut remarks), sink(&mut errors));
        }
        unless_errors(&errors, assembly.concat())
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, or null.
        unsafe { checker_free_machine(self.0) }
    }
}

/// The plugin under test, and a back end for each target's usual processor.
pub struct Compiler {
    nvptx: Machine,
    amdgpu: Machine,
    plugin: Handle,
}

impl Compiler {
    pub fn new(plugin: Option<&Path>) -> Result<Self> {
        let (nvptx, amdgpu) = (Machine::new(Target::Nvptx, "sm_90", 3)?, Machine::new(Target::Amdgpu, "gfx942", 3)?);
        let path = plugin.map(std::path::absolute).transpose()?;
        let path = path.map(|path| CString::new(path.as_os_str().as_bytes())).transpose()?;
        let mut errors = Vec::new();
        // SAFETY: the path is terminated and outlives the call.
        let plugin = path.map_or(null_mut(), |path| unsafe { checker_load_plugin(path.as_ptr(), sink(&mut errors)) });
        unless_errors(&errors, Self { nvptx, amdgpu, plugin })
    }

    fn machine(&self, module: &Module) -> Result<&Machine> {
        Ok(match Target::of(module)? {
            Target::Nvptx => &self.nvptx,
            Target::Amdgpu => &self.amdgpu,
        })
    }

    /// Rejects a pipeline that does not parse, and runs nothing.
    pub fn validate(&self, pipeline: &str) -> Result<()> {
        self.run_parts(&self.amdgpu, None, pipeline, Plugins::Loaded).map(drop)
    }

    /// Runs `pipeline`, and returns "PASS NAME" for each rewrite that the plugin remarked on.
    pub fn run(&self, module: &mut Module, pipeline: &str, plugins: Plugins) -> Result<Vec<String>> {
        self.run_on(self.machine(module)?, module, pipeline, plugins)
    }

    /// The same as [`Self::run`], for another processor.
    pub fn run_on(
        &self,
        machine: &Machine,
        module: &mut Module,
        pipeline: &str,
        plugins: Plugins,
    ) -> Result<Vec<String>> {
        self.run_parts(machine, Some(module), pipeline, plugins)
    }

    fn run_parts(
        &self,
        machine: &Machine,
        module: Option<&mut Module>,
        pipeline: &str,
        plugins: Plugins,
    ) -> Result<Vec<String>> {
        let module = module.map_or(null_mut(), |module| module.raw);
        let mut plugin = if plugins == Plugins::Loaded { self.plugin } else { null_mut() };
        let (mut remarks, mut errors) = (Vec::new(), Vec::new());
        for part in pipeline.split(THEN_STOCK) {
            let part = CString::new(part)?;
            // SAFETY: the handles are live or null, which the shim accepts, and nothing else borrows the module.
            unsafe {
                checker_run_passes(module, machine.0, plugin, part.as_ptr(), sink(&mut remarks), sink(&mut errors));
            }
            plugin = null_mut();
        }
        unless_errors(&errors, remarks)
    }

    /// Returns the module's assembly.
    pub fn compile(&self, mut module: Module) -> Result<String> {
        self.machine(&module)?.compile(&mut module)
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, or null.
        unsafe { checker_free_plugin(self.plugin) }
    }
}

/// Gives `report` the message of a fatal error in LLVM, which then ends the process.
pub fn on_fatal_error(report: fn(&str)) {
    static REPORT: OnceLock<fn(&str)> = OnceLock::new();
    extern "C" fn handle(message: Text) {
        // SAFETY: LLVM passes a terminated string.
        let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
        REPORT.get().inspect(|report| report(&message));
        std::process::exit(1);
    }
    if REPORT.set(report).is_ok() {
        // SAFETY: no other handler is installed.
        unsafe { llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(handle)) }
    }
}
