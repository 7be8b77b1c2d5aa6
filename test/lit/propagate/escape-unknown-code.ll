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

@named = addrspace(3) global ptr undef
define ptx_kernel void @may_name_another_shared_variable() {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @named
  call void @unknown() ; escape
; twin: fence seq_cst
  %p = load ptr, ptr addrspace(3) @named
  store i32 7, ptr %p
  ret void
}

@named_too = addrspace(3) global ptr undef
define ptx_kernel void @leaks_and_calls(ptr %out) {
  %s = alloca i32
  store ptr %s, ptr %out
  store ptr %s, ptr addrspace(3) @named_too
  call void @unknown() ; escape
; twin: fence seq_cst
  %p = load ptr, ptr addrspace(3) @named_too
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @bundle_on_a_known_call() {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  call void @harmless() [ "extra"(ptr %cell) ] ; escape
; twin: call void @harmless()
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls_a_pointer_to_a_declaration(ptr %table, i1 %c) {
  %callee = select i1 %c, ptr @harmless, ptr @unknown
  call void %callee() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @keeps_a_pointer_to_a_weak_function(ptr %table, i1 %c) {
  %callee = select i1 %c, ptr @harmless, ptr @replaceable
  call void %callee() noduplicate
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls_with_the_wrong_type(ptr %table) {
  %callee = freeze ptr @harmless
  call void %callee(i32 0) ; escape
; twin: call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls_an_unoptimised_function(ptr %table) {
  call void @unoptimised() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @unoptimised() noinline optnone {
  ret void
}

define ptx_kernel void @calls_a_variadic_function(ptr %table) {
  call void (...) @variadic() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @variadic(...) {
  ret void
}

; The next two callees cannot be copied, and still their bodies are read.
define ptx_kernel void @calls_what_cannot_be_copied(ptr %table) {
  call void @unique()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @unique() {
  call void @harmless() noduplicate
  call void @unknown() ; escape
  ret void
}

define ptx_kernel void @calls_a_function_with_labels(ptr %table) {
  call void @labelled()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@label = addrspace(1) global ptr blockaddress(@labelled, %exit)
define internal void @labelled() {
  call void @unknown() ; escape
  br label %exit
exit:
  ret void
}

@methods = internal addrspace(1) constant [2 x ptr] [ptr @harmless, ptr @unknown]
define ptx_kernel void @calls_through_an_integer(ptr %table) {
  %bits = ptrtoint ptr addrspace(1) @methods to i64
  %moved = add i64 %bits, 8
  %slot = inttoptr i64 %moved to ptr ; escape
; twin: %slot = inttoptr i64 %bits to ptr
  %callee = load ptr, ptr %slot
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@class = internal addrspace(1) constant { ptr addrspace(1) } { ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @methods, i64 8) } ; escape
; twin: @class = internal addrspace(1) constant { ptr addrspace(1) } { ptr addrspace(1) @methods }
define ptx_kernel void @calls_through_the_middle_of_a_table(ptr %table) {
  %slot = load ptr addrspace(1), ptr addrspace(1) @class
  %callee = load ptr, ptr addrspace(1) %slot
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@packed = internal addrspace(1) constant <{ i32, ptr }> <{ i32 0, ptr @harmless }>, align 8 ; escape
; twin: @packed = internal addrspace(1) constant <{ ptr, i32 }> <{ ptr @harmless, i32 0 }>, align 8
define ptx_kernel void @calls_half_a_pointer(ptr %table) {
  %callee = load ptr, ptr addrspace(1) @packed
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}
