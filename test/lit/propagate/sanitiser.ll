; For a sanitiser, AMDGPU's back end moves shared variables to the heap. Other memory stays where it is.
; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s --check-prefixes=CHECK,SANITISED
; RUN: sed s/sanitize_address// %s | %opt %amdgpu -passes=spacefold-propagate -S | FileCheck %s --check-prefixes=CHECK,PLAIN

@tile = internal addrspace(3) global i32 poison
@slot = internal addrspace(3) global ptr poison

; SANITISED: store i32 1, ptr %
; PLAIN: store i32 1, ptr addrspace(3)
; CHECK: store i32 2, ptr addrspace(1)
define amdgpu_kernel void @kernel(ptr addrspace(1) %table) sanitize_address {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @slot
  call void @llvm.amdgcn.s.barrier()
  %p = load ptr, ptr addrspace(3) @slot
  store i32 1, ptr %p
  %row = load ptr, ptr addrspace(1) %table
  store i32 2, ptr %row
  ret void
}
