; RUN: %opt %nvptx -passes='spacefold-propagate<max-clones=0>' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate<max-clones=0>' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; A function has callers that we do not see or do not edit. With no copies allowed, its one body must serve them.

define ptx_kernel void @kernel() {
  %s = alloca i32
  call void @exported(ptr %s)
  call void @address_taken(ptr %s)
  call void @called_by_optnone(ptr %s)
  call void @called_with_bundle(ptr %s)
  call void @mixes_its_argument(ptr %s, i1 false)
  ret void
}

define void @exported(ptr %p) { ; escape
; twin: define internal void @exported(ptr %p) {
  store i32 7, ptr %p
  ret void
}

@handlers = addrspace(1) global ptr @address_taken ; escape
define internal void @address_taken(ptr %p) {
  store i32 7, ptr %p
  ret void
}

define void @unoptimised(ptr %any) noinline optnone {
  call void @called_by_optnone(ptr %any) ; escape
  ret void
}

define internal void @called_by_optnone(ptr %p) {
  store i32 7, ptr %p
  ret void
}

define void @bundler(ptr %any) {
  call void @called_with_bundle(ptr %any) [ "extra"() ] ; escape
  ret void
}

define internal void @called_with_bundle(ptr %p) {
  store i32 7, ptr %p
  ret void
}

define void @mixes_its_argument(ptr %any, i1 %c) {
  %s = alloca i32
  %p = select i1 %c, ptr %s, ptr %any ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define void @loads_from_global_memory(ptr addrspace(1) %table) { ; escape
; twin: define ptx_kernel void @loads_from_global_memory(ptr addrspace(1) %table) {
  %p = load ptr, ptr addrspace(1) %table
  store i32 7, ptr %p
  ret void
}

@slot = addrspace(3) global ptr undef
define void @shares_a_variable_with_its_caller() { ; escape
; twin: define ptx_kernel void @shares_a_variable_with_its_caller() {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @slot
  fence seq_cst
  %p = load ptr, ptr addrspace(3) @slot
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls_both(ptr %global) {
  %s = alloca i32
  call void @called_by_variadic(ptr %s)
  call void (ptr, ...) @variadic(ptr %global)
  ret void
}

define internal void @variadic(ptr %any, ...) {
  call void @called_by_variadic(ptr %any) ; escape
  ret void
}

define internal void @called_by_variadic(ptr %p) {
  store i32 7, ptr %p
  ret void
}

define void @calls_a_kernel(i64 %any) {
  call void @called_kernel(i64 %any) ; escape
  ret void
}

define ptx_kernel void @called_kernel(i64 %handle) {
  %p = inttoptr i64 %handle to ptr
  store i32 7, ptr %p
  ret void
}
