//! A safe, minimal view of LLVM. All of the checker's unsafe code is in this module.

mod pipeline;
mod types;
mod value;

pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as RmwOp, LLVMIntPredicate as IntPredicate,
    LLVMOpcode as Opcode, LLVMTypeKind as TypeKind, LLVMValueKind as ValueKind,
};
pub use pipeline::{Compiler, Machine, Plugins, THEN_STOCK, on_fatal_error};
pub use types::{Layout, Type};
pub use value::{Place, Value};

use anyhow::{Result, bail};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::ffi::{CStr, c_char};
use std::iter::successors;
use std::ptr::null_mut;

/// Copies and frees a string that LLVM allocated. Null gives the empty string.
///
/// # Safety
/// `message` is null or an LLVM message that nothing else frees.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller hands over a live, terminated string.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Copies a string that LLVM keeps.
///
/// # Safety
/// `start` points to `length` bytes, unless `length` is 0.
unsafe fn copy_text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    // SAFETY: the caller vouches for the range.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into()
}

/// Owns types and constants.
pub struct Context(LLVMContextRef);

impl Default for Context {
    fn default() -> Self {
        // SAFETY: no precondition.
        Self(unsafe { LLVMContextCreate() })
    }
}

impl Context {
    /// Reads and verifies textual IR or bitcode.
    pub fn parse(&self, source: &[u8]) -> Result<Module<'_>> {
        let (mut raw, mut message) = (null_mut(), null_mut());
        // SAFETY: the buffer is a copy, which the parser only borrows.
        let error = unsafe {
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(source.as_ptr().cast(), source.len(), c"program".as_ptr());
            llvm_sys::ir_reader::LLVMParseIRInContext2(self.0, buffer, &mut raw, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            take_message(message)
        };
        if raw.is_null() {
            bail!("{}", error.trim_end());
        }
        let module = Module { raw, context: self };
        module.verify()?;
        Ok(module)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: modules borrow the context, so none is left.
        unsafe { LLVMContextDispose(self.0) }
    }
}

/// An owned module.
pub struct Module<'c> {
    raw: LLVMModuleRef,
    context: &'c Context,
}

impl Module<'_> {
    pub fn verify(&self) -> Result<()> {
        let mut message = null_mut();
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        // SAFETY: the module is live, and the message is ours.
        let (broken, text) = unsafe {
            let broken = LLVMVerifyModule(self.raw, action, &mut message);
            (broken, take_message(message))
        };
        if broken != 0 {
            bail!("{}", text.trim_end());
        }
        Ok(())
    }

    pub fn text(&self) -> String {
        // SAFETY: the module is live, and the message is ours.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    pub fn triple(&self) -> String {
        // SAFETY: the module keeps the terminated string.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }.to_string_lossy().into_owned()
    }

    /// Links `other` in, as the device linker would.
    pub fn link(&mut self, other: Self) -> Result<()> {
        extern "C" fn ignore(_: LLVMDiagnosticInfoRef, _: *mut std::ffi::c_void) {}
        assert_eq!(self.context.0, other.context.0);
        let other = std::mem::ManuallyDrop::new(other);
        // SAFETY: both are in one context, and the linker takes over `other`.
        // Without a handler, LLVM would end the process on an error.
        let failed = unsafe {
            LLVMContextSetDiagnosticHandler(self.context.0, Some(ignore), null_mut());
            llvm_sys::linker::LLVMLinkModules2(self.raw, other.raw)
        };
        if failed != 0 {
            bail!("the modules do not link");
        }
        Ok(())
    }

    /// Adds `suffix` to the name of each variable that starts with `prefix`.
    pub fn rename_variables(&mut self, prefix: &str, suffix: &str) {
        for variable in self.variables().filter(|variable| variable.name().starts_with(prefix)) {
            let name = variable.name() + suffix;
            // SAFETY: the variable is live, and LLVM copies the name.
            unsafe { LLVMSetValueName2(variable.raw, name.as_ptr().cast(), name.len()) }
        }
    }

    pub fn layout(&self) -> Layout<'_> {
        // SAFETY: the module keeps the layout, and the result borrows the module.
        unsafe { Layout::new(llvm_sys::target::LLVMGetModuleDataLayout(self.raw)) }
    }

    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: walks the module's own list, while it is borrowed.
        unsafe {
            successors(Value::new(LLVMGetFirstFunction(self.raw)), |last| Value::new(LLVMGetNextFunction(last.raw)))
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: walks the module's own list, while it is borrowed.
        unsafe { successors(Value::new(LLVMGetFirstGlobal(self.raw)), |last| Value::new(LLVMGetNextGlobal(last.raw))) }
    }

    /// The value of a module flag that is an integer.
    pub fn flag(&self, name: &str) -> Option<u64> {
        // SAFETY: each step is checked for null; a constant's wrapper has it as operand 0.
        let constant = unsafe {
            let flag = LLVMGetModuleFlag(self.raw, name.as_ptr().cast(), name.len());
            if flag.is_null() {
                return None;
            }
            let wrapper = LLVMMetadataAsValue(self.context.0, flag);
            if LLVMIsAValueAsMetadata(wrapper).is_null() {
                return None;
            }
            Value::new(LLVMGetOperand(wrapper, 0))
        };
        constant?.integer().map(|bits| bits as u64)
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the module is live.
        let raw = unsafe { LLVMCloneModule(self.raw) };
        Self { raw, context: self.context }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the module, and values borrow it.
        unsafe { LLVMDisposeModule(self.raw) }
    }
}
