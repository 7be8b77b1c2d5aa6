; No fence refreshes AMDGPU's scalar cache, and it ignores an address's low bits. Narrowing must not send a load there
; that either would get wrong.
; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not=' asm ' < %t.ll
; RUN: llc %amdgpu %t.ll -o - | FileCheck %s --check-prefix=GCN
; RUN: opt -O3 %t.ll | llc %amdgpu | FileCheck %s --check-prefix=GCN

; Each load under test is of offset 0x120, which shows it in the assembly.

@index = addrspace(3) global i32 poison

; CHECK-LABEL: @before_any_barrier(
; CHECK: %v = load i32, ptr addrspace(1)
; GCN-LABEL: {{^}}before_any_barrier:
; GCN: s_load_dword {{.*}}, 0x120
define amdgpu_kernel void @before_any_barrier(ptr addrspace(1) %table, ptr addrspace(1) %out) {
  %row = load ptr, ptr addrspace(1) %table
  %p = getelementptr inbounds i8, ptr %row, i64 288
  %v = load i32, ptr %p
  call void @llvm.amdgcn.s.barrier()
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @after_a_barrier(
; CHECK: call i32 asm "", "=v,0"(i32 0)
; CHECK: %v = load i32, ptr addrspace(1)
; GCN-LABEL: {{^}}after_a_barrier:
; GCN: s_barrier
; GCN: global_load_dword {{.*}} offset:288
define amdgpu_kernel void @after_a_barrier(ptr addrspace(1) %table, ptr addrspace(1) %out) {
  %row = load ptr, ptr addrspace(1) %table
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %p = getelementptr inbounds i8, ptr %row, i64 288
  %v = load i32, ptr %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @divergent(
; CHECK: %v = load i32, ptr addrspace(1)
; GCN-LABEL: {{^}}divergent:
; GCN: global_load_dword {{.*}} offset:288
define amdgpu_kernel void @divergent(ptr addrspace(1) %table, ptr addrspace(1) %out) {
  %row = load ptr, ptr addrspace(1) %table
  call void @llvm.amdgcn.s.barrier()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr inbounds i32, ptr %row, i32 %lane
  %p = getelementptr inbounds i8, ptr %own, i64 288
  %v = load i32, ptr %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @step_of_bytes(
; CHECK: call i32 asm "", "=v,0"(i32 0)
; CHECK: %v = load i32, ptr addrspace(1)
; GCN-LABEL: {{^}}step_of_bytes:
; GCN: global_load_dword {{.*}} offset:288
define amdgpu_kernel void @step_of_bytes(ptr addrspace(1) %table, ptr addrspace(1) %out, i64 %i) {
  %row = load ptr, ptr addrspace(1) %table
  %field = getelementptr inbounds i8, ptr %row, i64 %i
  %p = getelementptr inbounds i8, ptr %field, i64 288
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @step_of_words(
; CHECK: %v = load i32, ptr addrspace(1)
; GCN-LABEL: {{^}}step_of_words:
; GCN: s_load_dword {{.*}}, 0x120
define amdgpu_kernel void @step_of_words(ptr addrspace(1) %table, ptr addrspace(1) %out, i64 %i) {
  %row = load ptr, ptr addrspace(1) %table
  %field = getelementptr inbounds i32, ptr %row, i64 %i
  %p = getelementptr inbounds i8, ptr %field, i64 288
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; The last load was global before. Its index was the result of a flat load, which is never taken to be uniform.
; CHECK-LABEL: @made_uniform(
; CHECK: %i = load i32, ptr addrspace(3)
; CHECK: call i32 asm "", "=v,0"(i32 0)
; CHECK: %v = load i32, ptr addrspace(1)
; GCN-LABEL: {{^}}made_uniform:
; GCN: s_barrier
; GCN: global_load_dword {{.*}} offset:288
define amdgpu_kernel void @made_uniform(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.s.barrier()
  %i = load i32, ptr addrspacecast (ptr addrspace(3) @index to ptr)
  %field = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %p = getelementptr inbounds i8, ptr addrspace(1) %field, i64 288
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}
