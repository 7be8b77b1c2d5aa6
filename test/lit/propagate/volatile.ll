; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s -DSHARED='ptr %' -DGLOBAL='ptr %'
; RUN: %opt %amdgpu -passes='spacefold-propagate<volatile>' -S %s | FileCheck %s -DSHARED='ptr addrspace(3) %' -DGLOBAL='ptr addrspace(1) %'
; On AMDGPU a volatile access moves only on request. What it loads is followed either way.

@flag = internal addrspace(3) global i32 poison

; CHECK: store volatile i32 1, [[SHARED]]
; CHECK: load volatile ptr, [[GLOBAL]]
; CHECK: atomicrmw add ptr addrspace(1) %{{.*}}, i32 1 syncscope("agent") monotonic
define internal void @signal(ptr %flag, ptr %table) {
  store volatile i32 1, ptr %flag
  %counter = load volatile ptr, ptr %table
  %old = atomicrmw add ptr %counter, i32 1 syncscope("agent") monotonic
  ret void
}

define amdgpu_kernel void @kernel(ptr %table) {
  call void @signal(ptr addrspacecast (ptr addrspace(3) @flag to ptr), ptr %table)
  ret void
}
