; Through to the code object: a read behind a phi of two unknown offsets keeps every argument, and one behind a phi of
; two known offsets keeps none.
; RUN: %opt %amdgpu -passes=spacefold-hidden-args %s | llc %amdgpu \
; RUN:   | FileCheck %s --implicit-check-not='hidden_{{hostcall|multigrid|heap|default|completion|queue}}'

; CHECK: hidden_hostcall_buffer
; CHECK: hidden_multigrid_sync_arg
; CHECK: hidden_heap_v1
; CHECK: hidden_default_queue
; CHECK: hidden_completion_action
; CHECK: hidden_queue_ptr
; CHECK: .name: anywhere
define amdgpu_kernel void @anywhere(ptr addrspace(1) %out, i1 %c, i64 %i, i64 %j) {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  br i1 %c, label %one, label %other
one:
  %p = getelementptr i8, ptr addrspace(4) %h, i64 %i
  br label %both
other:
  %q = getelementptr inbounds i8, ptr addrspace(4) %h, i64 %j
  br label %both
both:
  %either = phi ptr addrspace(4) [ %p, %one ], [ %q, %other ]
  %size = load i16, ptr addrspace(4) %either
  store i16 %size, ptr addrspace(1) %out
  ret void
}

; CHECK: .name: group_size_or_remainder
define amdgpu_kernel void @group_size_or_remainder(ptr addrspace(1) %out, i1 %c) {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  br i1 %c, label %one, label %other
one:
  %p = getelementptr i8, ptr addrspace(4) %h, i64 12
  br label %both
other:
  %q = getelementptr inbounds i8, ptr addrspace(4) %h, i64 18
  br label %both
both:
  %either = phi ptr addrspace(4) [ %p, %one ], [ %q, %other ]
  %size = load i16, ptr addrspace(4) %either
  store i16 %size, ptr addrspace(1) %out
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
