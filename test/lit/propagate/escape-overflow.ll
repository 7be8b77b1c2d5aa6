; RUN: %opt %nvptx -passes='spacefold-propagate<max-targets=1>' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate<max-targets=1>' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; A pointer or a word has more objects than the budget lists, so they are all lost.

define ptx_kernel void @written_through_either(ptr %global, i1 %c) {
  %s = alloca i32
  %a = alloca ptr
  %b = alloca ptr
  store ptr %s, ptr %a
  %either = select i1 %c, ptr %a, ptr %b ; escape
; twin: %either = select i1 %c, ptr %b, ptr %b
  store ptr %global, ptr %either
  fence seq_cst
  %p = load ptr, ptr %a
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stored_through_either(ptr %table, i1 %c) {
  %s = alloca i32
  %a = alloca ptr
  %b = alloca ptr
  %either = select i1 %c, ptr %a, ptr %b
  store ptr %s, ptr %either ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @held_by_one_word(ptr %global) {
  %s = alloca i32
  %a = alloca ptr
  %b = alloca ptr
  %holder = alloca ptr
  store ptr %s, ptr %a
  store ptr %b, ptr %holder
  store ptr %a, ptr %holder ; escape
  fence seq_cst
  %either = load ptr, ptr %holder
  store ptr %global, ptr %either
  fence seq_cst
  %p = load ptr, ptr %a
  store i32 7, ptr %p
  ret void
}
