; On gfx1250 a generic address can name another lane's stack, and one in the stack's own space cannot.
; REQUIRES: llvm22+
; RUN: %opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -passes=spacefold-propagate -S %s | FileCheck %s --check-prefixes=CHECK,SHARED
; RUN: %opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -passes=spacefold-propagate -S %s | FileCheck %s --check-prefixes=CHECK,OWN

@slot = internal addrspace(3) global ptr poison

; CHECK-LABEL: @through_shared_memory(
; SHARED: store i32 7, ptr %
; OWN: store i32 7, ptr addrspace(5)
define amdgpu_kernel void @through_shared_memory() {
  %stack = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %stack to ptr
  store ptr %flat, ptr addrspace(3) @slot
  call void @llvm.amdgcn.s.barrier()
  %p = load ptr, ptr addrspace(3) @slot
  store i32 7, ptr %p
  ret void
}

; CHECK-LABEL: @from_the_first_lane(
; SHARED: store i32 7, ptr %
; OWN: store i32 7, ptr addrspace(5)
define amdgpu_kernel void @from_the_first_lane() {
  %stack = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %stack to ptr
  %p = call ptr @llvm.amdgcn.readfirstlane.p0(ptr %flat)
  store i32 7, ptr %p
  ret void
}

; CHECK-LABEL: @through_its_own_stack(
; CHECK: store i32 7, ptr addrspace(5)
define amdgpu_kernel void @through_its_own_stack() {
  %stack = alloca i32, addrspace(5)
  %cell = alloca ptr, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %stack to ptr
  store ptr %flat, ptr addrspace(5) %cell
  call void @llvm.amdgcn.s.barrier()
  %p = load ptr, ptr addrspace(5) %cell
  store i32 7, ptr %p
  ret void
}
