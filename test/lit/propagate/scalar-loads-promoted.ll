; The back end makes a vector of the small table, so what is loaded from it is uniform. The read must stay a vector load.
; RUN: %opt %amdgpu -passes=spacefold-propagate %s | llc %amdgpu | FileCheck %s

; CHECK: s_barrier
; CHECK-NOT: s_load_dword {{.*}}0x3c
; CHECK: global_load_dword {{.*}}offset:60

target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-A5"

define amdgpu_kernel void @kernel(ptr %first, ptr %second, ptr addrspace(1) %out, i32 %i, i32 %j) {
  %table = alloca [4 x i64], addrspace(5)
  %one = getelementptr i64, ptr addrspace(5) %table, i32 %i
  %other = getelementptr i64, ptr addrspace(5) %table, i32 %j
  store ptr %first, ptr addrspace(5) %table
  store ptr %second, ptr addrspace(5) %one
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  %p = load ptr, ptr addrspace(5) %other
  %at = getelementptr inbounds i8, ptr %p, i64 60
  %v = load i32, ptr %at
  store i32 %v, ptr addrspace(1) %out
  ret void
}
