; Each kernel reads one argument, at the offset where the back end's metadata puts it, and keeps only that one.
; RUN: sed s/VERSION/400/ %s | %opt %amdgpu -passes=spacefold-hidden-args | llc %amdgpu | grep -v hidden_none > %t.4
; RUN: sed s/VERSION/500/ %s | %opt %amdgpu -passes=spacefold-hidden-args | llc %amdgpu > %t.5
; RUN: sed s/VERSION/600/ %s | %opt %amdgpu -passes=spacefold-hidden-args | llc %amdgpu > %t.6
; DEFINE: %{others} = --implicit-check-not='hidden_{{hostcall|multigrid|heap|default|completion|queue}}'
; RUN: FileCheck %s --check-prefix=FOUR %{others} < %t.4
; RUN: FileCheck %s --check-prefix=FIVE %{others} < %t.5
; RUN: FileCheck %s --check-prefix=FIVE %{others} < %t.6

; FOUR: .offset: 24{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_hostcall_buffer
; FOUR: .name: at_24
define amdgpu_kernel void @at_24() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 24
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FOUR: .offset: 32{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_default_queue
; FOUR: .name: at_32
define amdgpu_kernel void @at_32() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 32
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FOUR: .offset: 40{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_completion_action
; FOUR: .name: at_40
define amdgpu_kernel void @at_40() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 40
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FOUR: .offset: 48{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_multigrid_sync_arg
; FOUR: .name: at_48
define amdgpu_kernel void @at_48() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 48
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FIVE: .offset: 80{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_hostcall_buffer
; FIVE: .name: at_80
define amdgpu_kernel void @at_80() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 80
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FIVE: .offset: 88{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_multigrid_sync_arg
; FIVE: .name: at_88
define amdgpu_kernel void @at_88() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 88
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FIVE: .offset: 96{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_heap_v1
; FIVE: .name: at_96
define amdgpu_kernel void @at_96() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 96
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FIVE: .offset: 104{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_default_queue
; FIVE: .name: at_104
define amdgpu_kernel void @at_104() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 104
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FIVE: .offset: 112{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_completion_action
; FIVE: .name: at_112
define amdgpu_kernel void @at_112() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 112
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; FIVE: .offset: 200{{[[:space:]]+}}.size: 8{{[[:space:]]+}}.value_kind: hidden_queue_ptr
; FIVE: .name: at_200
define amdgpu_kernel void @at_200() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 200
  load volatile i64, ptr addrspace(4) %p
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 VERSION}
