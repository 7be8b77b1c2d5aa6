; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s -DSHARED='ptr %'
; RUN: %opt %amdgpu -passes='spacefold-propagate<volatile>' -S %s | FileCheck %s -DSHARED='ptr addrspace(3) %'
; On AMDGPU a volatile access to shared memory is not waited for, so beside one to other memory it moves only on request.

@flag = internal addrspace(3) global i32 poison

; CHECK: store volatile i32 1, [[SHARED]]
; CHECK: load volatile ptr, ptr addrspace(1) %
; CHECK: atomicrmw add ptr addrspace(1) %{{.*}}, i32 1 syncscope("agent") monotonic
define internal void @signal(ptr %flag, ptr %table) {
  store volatile i32 1, ptr %flag
  %counter = load volatile ptr, ptr %table
  %old = atomicrmw add ptr %counter, i32 1 syncscope("agent") monotonic
  ret void
}

; CHECK-LABEL: @alone(
; CHECK: store volatile i32 1, ptr addrspace(3)
; CHECK: load volatile i32, ptr addrspace(3)
define internal void @alone(ptr %flag) {
  store volatile i32 1, ptr %flag
  %seen = load volatile i32, ptr %flag
  ret void
}

define amdgpu_kernel void @kernel(ptr %table) {
  call void @alone(ptr addrspacecast (ptr addrspace(3) @flag to ptr))
  call void @signal(ptr addrspacecast (ptr addrspace(3) @flag to ptr), ptr %table)
  ret void
}
