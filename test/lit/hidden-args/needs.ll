; RUN: %opt %amdgpu -passes=spacefold-hidden-args -pass-remarks-missed=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=kept
; RUN: %opt %amdgpu -passes=spacefold-hidden-args -S %s | FileCheck %s --check-prefix=IR

; Only the six attributes are added, and only to kernels.
; IR: define amdgpu_kernel void @bounded({{.*}}) [[ALL:#[0-9]+]]
; IR: define void @reads_heap() [[NONE:#[0-9]+]]
; IR-DAG: attributes [[ALL]] = { "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "target-cpu"="gfx942" }
; IR-DAG: attributes [[NONE]] = { "target-cpu"="gfx942" }

; A loop counter, which only scalar evolution bounds, and one lane of a vector whose other lane would be too far.
define amdgpu_kernel void @bounded(<2 x i1> %c) {
entry:
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %lanes = select <2 x i1> %c, <2 x i64> <i64 12, i64 80>, <2 x i64> <i64 18, i64 88>
  %lane = extractelement <2 x i64> %lanes, i64 0
  %q = getelementptr i8, ptr addrspace(4) %h, i64 %lane
  load volatile i16, ptr addrspace(4) %q
  call void asm sideeffect "s_nop 0", ""()
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i64, ptr addrspace(4) %h, i64 %i
  load volatile i64, ptr addrspace(4) %p
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK: hidden_hostcall_buffer kept: it may be read in one_round_more
define amdgpu_kernel void @one_round_more() {
entry:
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i64, ptr addrspace(4) %h, i64 %i
  load volatile i64, ptr addrspace(4) %p
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 11
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The load behind the phi may be anywhere, and is followed although neither side has an offset.
; CHECK-COUNT-6: kept: it may be read in phi_of_unknown_offsets
define amdgpu_kernel void @phi_of_unknown_offsets(i1 %c, i64 %i, i64 %j) {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  br i1 %c, label %one, label %other
one:
  %p = getelementptr i8, ptr addrspace(4) %h, i64 %i
  br label %both
other:
  %q = getelementptr i8, ptr addrspace(4) %h, i64 %j
  br label %both
both:
  %either = phi ptr addrspace(4) [ %p, %one ], [ %q, %other ]
  load volatile i16, ptr addrspace(4) %either
  ret void
}

define internal ptr addrspace(4) @block() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  ret ptr addrspace(4) %h
}

define void @reads_heap() {
  %h = call ptr addrspace(4) @block()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 103
  load volatile i8, ptr addrspace(4) %p
  call void @calls_back()
  ret void
}

define void @calls_back() {
  call void @reads_heap()
  ret void
}

; CHECK: hidden_heap_v1 kept: it may be read in reads_heap
define amdgpu_kernel void @through_recursion() {
  call void @calls_back()
  ret void
}

; CHECK-COUNT-6: kept: the arguments' address cannot be followed in escapes
define amdgpu_kernel void @escapes(ptr addrspace(1) %out) {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %h, ptr addrspace(1) %out
  ret void
}

define weak void @replaceable() {
  ret void
}

; CHECK-COUNT-6: kept: unknown code is called in calls_weak
define amdgpu_kernel void @calls_weak() {
  call void @replaceable()
  ret void
}

; CHECK-COUNT-6: kept: unknown code is called in calls_pointer
define amdgpu_kernel void @calls_pointer(ptr %f) {
  call void %f()
  ret void
}

declare void @prints() "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-heap-ptr" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr"

; CHECK: hidden_hostcall_buffer kept: unknown code is called in calls_declaration
define amdgpu_kernel void @calls_declaration() {
  call void @prints()
  ret void
}

define void @checked() sanitize_address {
  ret void
}

; CHECK: hidden_hostcall_buffer kept: checked is sanitised
define amdgpu_kernel void @calls_sanitised() {
  call void @checked()
  ret void
}

define amdgpu_kernel void @explicit_argument(i32 %a, i64 %b) {
  %s = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %p = getelementptr i8, ptr addrspace(4) %s, i64 8
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; CHECK-COUNT-6: kept: the arguments' address cannot be followed in past_explicit_arguments
define amdgpu_kernel void @past_explicit_arguments(i32 %a, i64 %b) {
  %s = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %p = getelementptr i8, ptr addrspace(4) %s, i64 96
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; The block starts at 72, and not where the type's own alignment would put it.
; CHECK-COUNT-6: kept: the arguments' address cannot be followed in packed_argument
define amdgpu_kernel void @packed_argument(i32 %a, ptr addrspace(4) byref(<16 x i32>) align 4 %b) {
  %s = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %p = getelementptr i8, ptr addrspace(4) %s, i64 96
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; The dispatch packet has the grid's size at 12, and the address of the arguments at 40.
define amdgpu_kernel void @grid_from_packet() {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %packet, i64 12
  load volatile i32, ptr addrspace(4) %p
  ret void
}

; CHECK-COUNT-6: kept: the arguments' address cannot be followed in arguments_from_packet
define amdgpu_kernel void @arguments_from_packet() {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %packet, i64 40
  %s = load ptr addrspace(4), ptr addrspace(4) %p
  %hostcall = getelementptr i8, ptr addrspace(4) %s, i64 80
  load volatile i64, ptr addrspace(4) %hostcall
  ret void
}

; The calling convention leaves the block's address in these registers.
define void @all_assembly() naked {
  call void asm sideeffect "s_load_dwordx2 s[4:5], s[8:9], 0x50", ""()
  unreachable
}

; CHECK-COUNT-6: kept: unknown code is called in calls_naked
define amdgpu_kernel void @calls_naked() {
  call void @all_assembly()
  ret void
}

; CHECK-COUNT-6: kept: unknown code is called in calls_from_assembly
define amdgpu_kernel void @calls_from_assembly(ptr %f) {
  call void asm sideeffect "s_swappc_b64 s[30:31], $0", "s"(ptr %f)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
