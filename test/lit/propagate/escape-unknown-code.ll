; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; Code runs that we do not see, or may not rely on.

declare void @unknown()
declare ptr @unknown_pointer()
declare void @unknown_user(ptr)
declare i32 @vprintf(ptr, ptr)
declare ptr @malloc(i64)
declare noalias ptr @__kmpc_alloc_shared(i64) allocsize(0) allockind("alloc,uninitialized") "alloc-family"="malloc"

define ptx_kernel void @calls_a_declaration(ptr %table) {
  call void @unknown() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @callee_calls_a_declaration(ptr %table) {
  call void @middle()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @middle() {
  call void @unknown() ; escape
  ret void
}

define ptx_kernel void @calls_a_weak_function(ptr %table) {
  call void @replaceable()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define weak void @replaceable() { ; escape
; twin: define weak_odr void @replaceable() {
  ret void
}

define internal void @harmless() {
  ret void
}

define ptx_kernel void @calls_a_pointer_from_outside(ptr %table, ptr %callee) {
  call void %callee() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls_a_pointer_to_a_weak_function(ptr %table, i1 %c) {
  %callee = select i1 %c, ptr @harmless, ptr @replaceable
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls_into_a_function(ptr %table, i64 %offset) {
  %callee = getelementptr i8, ptr @harmless, i64 %offset ; escape
; twin: %callee = getelementptr i8, ptr @harmless, i64 0
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@fixed = internal addrspace(1) global { ptr } { ptr @harmless } ; escape
; twin: @fixed = internal addrspace(1) constant { ptr } { ptr @harmless }
define ptx_kernel void @calls_through_a_writable_table(ptr %table) {
  %callee = load ptr, ptr addrspace(1) @fixed
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@offered = weak addrspace(1) constant { ptr } { ptr @harmless } ; escape
; twin: @offered = weak_odr addrspace(1) constant { ptr } { ptr @harmless }
define ptx_kernel void @calls_through_a_replaceable_table(ptr %table) {
  %callee = load ptr, ptr addrspace(1) @offered
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @reads_a_register(ptr %table) {
  %sp = call i64 @llvm.read_register.i64(metadata !{!"sp"}) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @allocator_that_is_not_malloc() {
  %p = call ptr @__kmpc_alloc_shared(i64 4) ; escape
; twin: %p = call ptr @malloc(i64 4)
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @user_that_is_not_printf(ptr %table, ptr %format) {
  %arguments = alloca ptr
  call void @unknown_user(ptr %arguments) ; escape
; twin: %n = call i32 @vprintf(ptr %format, ptr %arguments)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define void @free(ptr %out) {
  store ptr addrspacecast (ptr addrspace(3) @slot to ptr), ptr %out ; escape
  ret void
}

define ptx_kernel void @runtime_name_with_a_body(ptr %table) {
  call void @free(ptr %table)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @result(i1 %c) {
  %s = alloca i32
  %other = call ptr @unknown_pointer()
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @argument() {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  call void @unknown_user(ptr %cell) ; escape
; twin: call void @unknown()
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @bundle() {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  call void @unknown() [ "extra"(ptr %cell) ] ; escape
; twin: call void @unknown()
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

@slot = addrspace(3) global ptr undef
define ptx_kernel void @may_name_a_shared_variable() {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @slot
  call void @unknown() ; escape
; twin: fence seq_cst
  %p = load ptr, ptr addrspace(3) @slot
  store i32 7, ptr %p
  ret void
}
