//! Reading metadata, which LLVM's C interface presents as values.

use inkwell::llvm_sys::core::*;

use super::{Inst, Value, ffi};

impl Value {
    /// The operands of a metadata node. A constant appears as itself, and a missing operand as `None`.
    pub fn metadata_operands(self) -> Vec<Option<Self>> {
        // SAFETY: only a node is asked, and the buffer has the length that LLVM has just reported.
        unsafe {
            if LLVMIsAMDNode(self.raw()).is_null() {
                return Vec::new();
            }
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(self.raw()) as usize];
            LLVMGetMDNodeOperands(self.raw(), operands.as_mut_ptr());
            operands.into_iter().map(Self::new).collect()
        }
    }

    pub fn metadata_string(self) -> Option<String> {
        let mut size = 0;
        // SAFETY: live handle; LLVM returns null for anything but a string, whose bytes are copied at once.
        unsafe {
            let text = LLVMGetMDString(self.raw(), &mut size);
            (!text.is_null()).then(|| String::from_utf8_lossy(ffi::bytes(text, size as usize)).into_owned())
        }
    }
}

impl Inst {
    /// The attached metadata node of that kind.
    pub fn metadata(self, kind: &str) -> Option<Value> {
        // SAFETY: live handle of an instruction; LLVM copies the name.
        Value::new(unsafe {
            let kind = LLVMGetMDKindIDInContext(self.ty().context(), kind.as_ptr().cast(), kind.len() as u32);
            LLVMGetMetadata(self.raw(), kind)
        })
    }
}
