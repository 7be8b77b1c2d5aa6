; A 1-based array starts before its object. AMDGPU's stack instructions take their base as unsigned, and that one may be
; below zero.
; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s --check-prefixes=CHECK,GCN
; RUN: sed s/amdgpu_kernel/ptx_kernel/ %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s --check-prefixes=CHECK,PTX

; CHECK-LABEL: @from_one(
; GCN: store i32 1, ptr %
; PTX: store i32 1, ptr addrspace(5)
define internal void @from_one(ptr %array, i64 %i) {
  %p = getelementptr inbounds i32, ptr %array, i64 %i
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @from_zero(
; CHECK: store i32 0, ptr addrspace(5)
define internal void @from_zero(ptr %array, i64 %i) {
  %p = getelementptr inbounds i32, ptr %array, i64 %i
  store i32 0, ptr %p
  ret void
}

define amdgpu_kernel void @kernel(i64 %i) {
  %stack = alloca [8 x i32], addrspace(5)
  %array = addrspacecast ptr addrspace(5) %stack to ptr
  %before = getelementptr inbounds i32, ptr %array, i64 -1
  call void @from_one(ptr %before, i64 %i)
  call void @from_zero(ptr %array, i64 %i)
  ret void
}
