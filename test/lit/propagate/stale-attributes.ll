; RUN: %opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 -passes=spacefold-propagate -S %s \
; RUN:   | FileCheck %s --implicit-check-not='addrspacecast ptr addrspace'
; A cast to the generic space needs the queue before gfx9. The pass adds none, so each function keeps its promises.

@tile = internal addrspace(3) global [8 x i32] poison

; CHECK: define internal ptr @advance({{.*}}) #[[KEPT:[0-9]+]]
; CHECK: store i32 2, ptr addrspace(3)
define internal ptr @advance(ptr %p) #0 {
  store i32 1, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  store i32 2, ptr %next
  ret ptr %next
}

; CHECK: define internal void @set({{.*}}) #[[KEPT]]
; CHECK-NEXT: store i32 3, ptr addrspace(3)
define internal void @set(ptr %p) #0 {
  store i32 3, ptr %p
  ret void
}

; A cast from the stack would need flat scratch.
; CHECK: define internal ptr @advance_too({{.*}}) #[[NO_SCRATCH:[0-9]+]]
; CHECK: %flat = addrspacecast ptr addrspace(3) %shared to ptr
; CHECK: store i32 2, ptr addrspace(5)
define internal ptr @advance_too(ptr %p, ptr addrspace(3) %shared) noinline "amdgpu-no-flat-scratch-init" {
  %flat = addrspacecast ptr addrspace(3) %shared to ptr
  store ptr %flat, ptr %p
  %next = getelementptr i8, ptr %p, i64 8
  store i32 2, ptr %next
  ret ptr %next
}

; CHECK: define amdgpu_kernel void @k(
; CHECK: %flat = addrspacecast ptr addrspace(5) %stack to ptr
; CHECK: @advance(ptr addrspacecast
define amdgpu_kernel void @k() {
  %stack = alloca [2 x ptr], addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %stack to ptr
  call ptr @advance_too(ptr %flat, ptr addrspace(3) @tile)
  %next = call ptr @advance(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @set(ptr %next)
  ret void
}

; CHECK-DAG: attributes #[[NO_SCRATCH]] = { noinline "amdgpu-no-flat-scratch-init"
; CHECK-DAG: attributes #[[KEPT]] = { noinline "amdgpu-no-implicitarg-ptr" "amdgpu-no-queue-ptr"
attributes #0 = { noinline "amdgpu-no-implicitarg-ptr" "amdgpu-no-queue-ptr" }
