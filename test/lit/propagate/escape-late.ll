; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; The solver learns of something after it has run the flow that depends on it. Calls are the last that it runs.

@tile = internal addrspace(3) global i32 undef

define internal ptr @same(ptr %p) {
  ret ptr %p
}

define ptx_kernel void @source_of_a_copy(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %from = call ptr @same(ptr %cell)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %from, i64 8, i1 false) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @destination_of_a_copy(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %to = call ptr @same(ptr %out)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %cell, i64 8, i1 false) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @write_before_a_reload(ptr %global) {
  %cell = alloca ptr
  %alias = call ptr @same(ptr %cell)
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  store ptr %global, ptr %alias ; escape
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

; The second caller joins an instance whose result has settled.
define ptx_kernel void @result_for_a_second_caller(ptr %table, ptr %out) {
  %first = call ptr @shared_address()
  call void @outer(ptr %out)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal ptr @shared_address() {
  ret ptr addrspacecast (ptr addrspace(3) @tile to ptr)
}

define internal void @outer(ptr %out) {
  %second = call ptr @shared_address()
  store ptr %second, ptr %out ; escape
  ret void
}

; A write to one word must not cancel the wake that a write to any has asked for.
define ptx_kernel void @write_to_any_word_and_then_one(ptr %global, i64 %i) {
  %cells = alloca [999 x ptr]
  store ptr %global, ptr %cells
  call void @write_twice(ptr %cells, i64 %i, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %global)
  %some = getelementptr inbounds ptr, ptr %cells, i64 %i
  %any = load ptr, ptr %some
  %p = load ptr, ptr %cells
  store i32 7, ptr %p
  ret void
}

define internal void @write_twice(ptr %cells, i64 %i, ptr %shared, ptr %global) {
  %some = getelementptr inbounds ptr, ptr %cells, i64 %i
  store ptr %shared, ptr %some ; escape
  %last = getelementptr inbounds ptr, ptr %cells, i64 998
  store ptr %global, ptr %last
  ret void
}
