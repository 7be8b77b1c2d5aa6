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

; No lane of a wave has another y than the rest.
; CHECK-LABEL: by_row:
; CHECK: s_barrier
; CHECK-NOT: s_load_dword {{.*}}0x3c
; CHECK: global_load_dword {{.*}}offset:60
define amdgpu_kernel void @by_row(ptr %in, ptr addrspace(1) %out, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="256,256" !reqd_work_group_size !0 {
  %table = alloca [4 x i32], addrspace(5)
  %one = getelementptr i32, ptr addrspace(5) %table, i32 %i
  %other = getelementptr i32, ptr addrspace(5) %table, i32 %j
  store i32 1, ptr addrspace(5) %table
  store i32 %j, ptr addrspace(5) %one
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  %entry = load i32, ptr addrspace(5) %other
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %index = add i32 %entry, %y
  %row = getelementptr inbounds i32, ptr %in, i32 %index
  %at = getelementptr inbounds i8, ptr %row, i64 60
  %v = load i32, ptr %at
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; The table decides a branch, several blocks before the phi.
; CHECK-LABEL: far_phi:
; CHECK: s_barrier
; CHECK-NOT: s_load_dword {{.*}}0x3c
; CHECK: global_load_dword {{.*}}offset:60
define amdgpu_kernel void @far_phi(ptr %first, ptr %second, ptr addrspace(1) %out, i32 %i, i32 %j) {
  %table = alloca [4 x i32], addrspace(5)
  %one = getelementptr i32, ptr addrspace(5) %table, i32 %i
  %other = getelementptr i32, ptr addrspace(5) %table, i32 %j
  store i32 1, ptr addrspace(5) %table
  store i32 %j, ptr addrspace(5) %one
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  %entry = load i32, ptr addrspace(5) %other
  %c = icmp eq i32 %entry, 1
  br i1 %c, label %left, label %right
left:
  br label %far_left
far_left:
  br label %farther_left
farther_left:
  br label %join
right:
  br label %far_right
far_right:
  br label %farther_right
farther_right:
  br label %join
join:
  %p = phi ptr [ %first, %farther_left ], [ %second, %farther_right ]
  %at = getelementptr inbounds i8, ptr %p, i64 60
  %v = load i32, ptr %at
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; Only a generic load keeps the address from being uniform.
; CHECK-LABEL: generic_index:
; CHECK: s_barrier
; CHECK-NOT: s_load_dword {{.*}}0x3c
; CHECK: global_load_dword {{.*}}offset:60
define amdgpu_kernel void @generic_index(ptr addrspace(1) %in, ptr %indices, ptr addrspace(1) %out, i32 %i, i32 %j) {
  %table = alloca [4 x i32], addrspace(5)
  %one = getelementptr i32, ptr addrspace(5) %table, i32 %i
  %other = getelementptr i32, ptr addrspace(5) %table, i32 %j
  %base = load i32, ptr %indices
  store i32 1, ptr addrspace(5) %table
  store i32 %j, ptr addrspace(5) %one
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  %entry = load i32, ptr addrspace(5) %other
  %index = add i32 %entry, %base
  %row = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %index
  %at = getelementptr inbounds i8, ptr addrspace(1) %row, i64 60
  %v = load i32, ptr addrspace(1) %at
  store i32 %v, ptr addrspace(1) %out
  ret void
}

!0 = !{i32 64, i32 4, i32 1}
