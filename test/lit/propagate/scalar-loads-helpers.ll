; Only a kernel's loads become scalar, so a helper with one that must not is kept from being inlined.
; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not=' asm ' < %t.ll
; RUN: opt -O3 %t.ll | llc %amdgpu | FileCheck %s --check-prefix=GCN

; CHECK: define internal i32 @early(ptr addrspace(1) %row) #[[INLINABLE:[0-9]+]]
define internal i32 @early(ptr %row) {
  %p = getelementptr inbounds i8, ptr %row, i64 288
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: define internal i32 @late(ptr addrspace(1) %row, i64 %i) #[[NOINLINE:[0-9]+]]
; GCN-LABEL: {{^}}late:
; GCN: global_load_dword {{.*}} offset:292
define internal i32 @late(ptr %row, i64 %i) {
  %field = getelementptr inbounds i32, ptr %row, i64 %i
  %p = getelementptr inbounds i8, ptr %field, i64 292
  %v = load i32, ptr %p
  ret i32 %v
}

; Argument promotion would move this load into the kernel, though its function is not inlined.
; CHECK: define internal i32 @promotable(
; CHECK: [[PINNED:%.*]] = call ptr addrspace(1) @llvm.ptr.annotation.p1.p0(ptr addrspace(1) %p,
; CHECK-NEXT: load i32, ptr addrspace(1) [[PINNED]]
; GCN-LABEL: {{^}}promotable:
; GCN: global_load_dword
define internal i32 @promotable(ptr %row) noinline {
  %p = getelementptr inbounds i8, ptr %row, i64 300
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: define internal i32 @always_inlined(
; CHECK: call i32 asm "", "=v,0"(i32 0)
define internal i32 @always_inlined(ptr %row) alwaysinline {
  %p = getelementptr inbounds i8, ptr %row, i64 296
  %v = load i32, ptr %p
  ret i32 %v
}

; GCN-LABEL: {{^}}kernel:
; GCN-DAG: s_load_dword {{.*}}, 0x120
; GCN-DAG: s_swappc_b64
; GCN-DAG: global_load_dword {{.*}} offset:296
define amdgpu_kernel void @kernel(ptr addrspace(1) %table, ptr addrspace(1) %out, i64 %i) {
  %row = load ptr, ptr addrspace(1) %table
  %a = call i32 @early(ptr %row) nosync
  call void @llvm.amdgcn.s.barrier()
  %b = call i32 @late(ptr %row, i64 %i)
  %c = call i32 @always_inlined(ptr %row)
  %d = call i32 @promotable(ptr %row)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; CHECK-DAG: attributes #[[INLINABLE]] = { "
; CHECK-DAG: attributes #[[NOINLINE]] = { noinline "
