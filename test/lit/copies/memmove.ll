; NVPTX drops a memmove of unknown length between two spaces. A source that never changes overlaps no destination.
; RUN: %opt %nvptx -passes=spacefold-copies -S %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not='call void @llvm.memmove' < %t.ll
; RUN: llc %nvptx %t.ll -o - | FileCheck %s --check-prefix=PTX

@a = external addrspace(4) constant [64 x i32], align 4

; CHECK-LABEL: @direct(
; CHECK-NEXT:  call void @llvm.memcpy.p0.p4.i64(ptr %out, ptr addrspace(4) @a, i64 %n,
; PTX-LABEL:   .func direct(
; PTX:         ld.const
define void @direct(ptr %out, i64 %n) {
  %copy = alloca [64 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr %copy, ptr addrspace(4) @a, i64 256, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %out, ptr %copy, i64 %n, i1 false)
  ret void
}

define void @through_a_callee(ptr %out, i64 %n) {
  %copy = alloca [64 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr %copy, ptr addrspace(4) @a, i64 256, i1 false)
  call void @move(ptr %out, ptr %copy, i64 %n)
  ret void
}

; CHECK-LABEL: define internal void @move(
; CHECK-NEXT:  call void @llvm.memcpy.p0.p4.i64(
; PTX-LABEL:   .func through_a_callee(
; PTX:         ld.const
define internal void @move(ptr %out, ptr %in, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %out, ptr %in, i64 %n, i1 false)
  ret void
}
