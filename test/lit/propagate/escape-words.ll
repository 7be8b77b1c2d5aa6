; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; A stack address is in an object, and something writes or reads other than just that whole word.

define ptx_kernel void @second_member(ptr %global) {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 8
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %second
  %pair = insertvalue { ptr, ptr } zeroinitializer, ptr %global, 1 ; escape
; twin: %pair = insertvalue { ptr, ptr } zeroinitializer, ptr %global, 0
  store { ptr, ptr } %pair, ptr %cells
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @second_of_constant_numbers() {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 8
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %second
  store [2 x i64] [i64 1, i64 2], ptr %cells ; escape
; twin: store [1 x i64] [i64 1], ptr %cells
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @scalable_store(<vscale x 1 x i64> %lanes) {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 8
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %second
  store <vscale x 1 x i64> %lanes, ptr %cells ; escape
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @packed_member() {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 8
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  %packed = insertvalue <{ i32, ptr }> poison, ptr %s, 1
  store ptr %s, ptr %second
  store <{ i32, ptr }> %packed, ptr %cells, align 8 ; escape
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

; An aligned access need not be at an aligned offset.
define ptx_kernel void @object_is_not_aligned() {
  %s = alloca i32
  %cells = alloca [4 x i32], align 4
  %middle = getelementptr inbounds i8, ptr %cells, i64 4
  store ptr %s, ptr %cells, align 4
  store ptr %s, ptr %middle, align 8 ; escape
  %p = load ptr, ptr %cells, align 4
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @number_at_any_index(i64 %i) {
  %s = alloca i32
  %cells = alloca [999 x ptr]
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %cells
  store i64 4096, ptr %second ; escape
  %some = getelementptr inbounds ptr, ptr %cells, i64 %i
  %p = load ptr, ptr %some
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @half_cleared() {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 8
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %cells
  call void @llvm.memset.p0.i64(ptr align 8 %cells, i8 0, i64 4, i1 false) ; escape
  %p = load ptr, ptr %cells
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @cleared_to_any_length(i64 %n) {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 8
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %cells
  %length = shl i64 %n, 2 ; escape
; twin: %length = shl i64 %n, 3
  call void @llvm.memset.p0.i64(ptr align 8 %cells, i8 0, i64 %length, i1 false)
  %p = load ptr, ptr %cells
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @half_copied() {
  %s = alloca i32
  %from = alloca [2 x ptr], align 8
  %to = alloca [2 x ptr], align 8
  store ptr %s, ptr %from
  store ptr %s, ptr %to
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 4, i1 false) ; escape
; twin: call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 8, i1 false)
  %p = load ptr, ptr %to
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @copied_to_any_length(i64 %n) {
  %s = alloca i32
  %from = alloca [2 x ptr], align 8
  %to = alloca [2 x ptr], align 8
  store ptr %s, ptr %from
  store ptr %s, ptr %to
  %length = shl i64 %n, 2 ; escape
; twin: %length = shl i64 %n, 3
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 %length, i1 false)
  %p = load ptr, ptr %to
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @copied_to_the_middle() {
  %s = alloca i32
  %from = alloca [2 x ptr], align 8
  %to = alloca [2 x ptr], align 8
  store ptr %s, ptr %from
  store ptr %s, ptr %to
  %middle = getelementptr inbounds i8, ptr %to, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %middle, ptr align 8 %from, i64 8, i1 false) ; escape
  %p = load ptr, ptr %to
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @copied_from_the_middle() {
  %s = alloca i32
  %from = alloca [2 x ptr], align 8
  %to = alloca [2 x ptr], align 8
  store ptr %s, ptr %from
  store ptr %s, ptr %to
  %middle = getelementptr inbounds i8, ptr %from, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 4 %middle, i64 8, i1 false) ; escape
  %p = load ptr, ptr %to
  store i32 7, ptr %p
  ret void
}
