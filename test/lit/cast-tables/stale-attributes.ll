; The new casts and the new use of a shared variable need implicit inputs, in every function that can get there.
; RUN: %opt %amdgpu -passes=spacefold-cast-tables -S %s | FileCheck %s

@a = internal addrspace(3) global i32 poison
@table = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
@hook = addrspace(1) global ptr @reader

; CHECK: define ptr @reader() [[STRIPPED:#[0-9]+]]
define ptr @reader() #0 {
  %p = load ptr, ptr addrspace(4) @table
  ret ptr %p
}

; CHECK: define void @middle() [[STRIPPED]]
; CHECK-NEXT: call ptr @reader() [[CALL:#[0-9]+]]
define void @middle() #0 {
  call ptr @reader() #0
  ret void
}

; CHECK: @direct() [[STRIPPED]]
define amdgpu_kernel void @direct() #0 {
  call void @middle()
  ret void
}

; CHECK: @indirect(ptr %f) [[STRIPPED]]
define amdgpu_kernel void @indirect(ptr %f) #0 {
  call ptr %f()
  ret void
}

; CHECK: @unrelated() [[KEPT:#[0-9]+]]
define amdgpu_kernel void @unrelated() #0 {
  ret void
}

; CHECK-DAG: attributes [[STRIPPED]] = { "amdgpu-no-heap-ptr" {{("target-cpu"="gfx942" )?}}}
; CHECK-DAG: attributes [[KEPT]] = { "amdgpu-no-heap-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-queue-ptr"
; CHECK-DAG: attributes [[CALL]] = { "amdgpu-no-heap-ptr" }
attributes #0 = { "amdgpu-no-heap-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-queue-ptr" }
