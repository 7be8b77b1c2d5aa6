; RUN: %opt %nvptx -passes=spacefold-wide-copies -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %nvptx %t.ll -o /dev/null
; RUN: %opt %amdgpu -passes=spacefold-wide-copies -S %S/Inputs/copy.ll | FileCheck %s --check-prefix=AMD

; AMD: call void @llvm.memcpy

; CHECK-LABEL: @long_copy(
; CHECK:       transfer.loop:
; CHECK:       load i64, ptr {{.*}}, align 8
; CHECK:       store i64
; CHECK:       icmp eq i64 {{.*}}, 192
define void @long_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 8 %from, i64 192, i1 false)
  ret void
}

; The bytes after the last whole word have a loop of their own.
; CHECK-LABEL: @any_length(
; CHECK:       and i64 %n, -4
; CHECK:       store i32 117901063
; CHECK:       store i8 7
define void @any_length(ptr %to, i64 %n) {
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 7, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @whole_words(
; CHECK:       store i32 0
; CHECK-NOT:   store i8
define void @whole_words(ptr %to, i64 %words) {
  %n = shl i64 %words, 2
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 0, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @overlap(
; CHECK:       br i1 {{%.*}}, label %transfer.forward, label %transfer.backward
; CHECK:       phi i64 [ 400, %transfer.backward ]
; CHECK-NEXT:  add i64 {{%.*}}, -4
define void @overlap(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 400, i1 false)
  ret void
}

; CHECK-LABEL: @short_overlap(
; CHECK-COUNT-3: load <4 x i32>
; CHECK-COUNT-3: store <4 x i32>
define void @short_overlap(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 48, i1 false)
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK-NEXT:  call void @llvm.memcpy
define void @volatile(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 192, i1 true)
  ret void
}

; A program that casts bytes to a struct works with the back end's loop, whatever the cast claims.
; CHECK-LABEL: @cast_from_bytes(
; CHECK:       call void @llvm.memcpy
define void @cast_from_bytes(ptr %to, ptr %bytes, i64 %skipped) {
  %from = getelementptr inbounds i8, ptr %bytes, i64 %skipped
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 192, i1 false)
  ret void
}

@bytes = internal addrspace(3) global [192 x i8] poison, align 1

; CHECK-LABEL: @cast_from_an_array_of_bytes(
; CHECK:       call void @llvm.memcpy
define void @cast_from_an_array_of_bytes(ptr %from) {
  call void @llvm.memcpy.p3.p0.i64(ptr addrspace(3) align 8 @bytes, ptr align 8 %from, i64 192, i1 false)
  ret void
}

; CHECK-LABEL: @own_object(
; CHECK-NEXT:  alloca [256 x i8], align 16
; CHECK:       store <4 x i32> zeroinitializer
define void @own_object() {
  %counters = alloca [256 x i8], align 1
  call void @llvm.memset.p0.i64(ptr align 1 %counters, i8 0, i64 256, i1 false)
  call void @unknown(ptr %counters)
  ret void
}

; The back end would read the value at the store, after the write between.
; CHECK-LABEL: @value_across_a_write(
; CHECK-COUNT-16: load <4 x i32>
; CHECK:       call void @unknown
; CHECK-COUNT-16: store <4 x i32>
define void @value_across_a_write(ptr %to, ptr %from) {
  %v = load <64 x i32>, ptr %from, align 16
  call void @unknown(ptr %from)
  store <64 x i32> %v, ptr %to, align 16
  ret void
}

; The kernel may be launched in place, so the copy must not read through the read-only cache.
; CHECK-LABEL: @after_a_write(
; CHECK:       call ptr addrspace(1) @llvm.ptr.annotation
; CHECK:       load i64, ptr addrspace(1)
define ptx_kernel void @after_a_write(ptr noalias %to, ptr noalias readonly %from, ptr noalias %other) {
  store i64 1, ptr %other
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 192, i1 false)
  ret void
}

; `ptxas` would move read-only loads below the later write.
; CHECK-LABEL: @before_a_write(
; CHECK:       call ptr addrspace(1) @llvm.ptr.annotation
define ptx_kernel void @before_a_write(ptr noalias %to, ptr noalias readonly %from, ptr noalias %other) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 192, i1 false)
  store i64 1, ptr %other
  ret void
}

declare void @unknown(ptr)
