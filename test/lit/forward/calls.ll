; RUN: %opt %amdgpu -passes=spacefold-forward -S %s | FileCheck %s

define void @set(ptr addrspace(5) %p, i32 %v) {
  store i32 %v, ptr addrspace(5) %p
  ret void
}

; Two calls of one function write two fields.
; CHECK-LABEL: @set_by_callee(
; CHECK: sub i32 %x, %y
define i32 @set_by_callee(i32 %x, i32 %y) {
  %a = alloca [2 x i32], addrspace(5)
  %b = getelementptr inbounds i32, ptr addrspace(5) %a, i32 1
  call void @set(ptr addrspace(5) %a, i32 %x)
  call void @set(ptr addrspace(5) %b, i32 %y)
  %u = load i32, ptr addrspace(5) %a
  %v = load i32, ptr addrspace(5) %b
  %r = sub i32 %u, %v
  ret i32 %r
}

define void @maybe_set(ptr addrspace(5) %p, i1 %c) {
  br i1 %c, label %write, label %done
write:
  store i32 2, ptr addrspace(5) %p
  br label %done
done:
  ret void
}

define weak void @replaceable(ptr addrspace(5) %p) {
  ret void
}

define void @set_both(ptr addrspace(5) %p, ptr addrspace(5) %q) {
  store i32 3, ptr addrspace(5) %p
  store i32 4, ptr addrspace(5) %q
  ret void
}

; CHECK-LABEL: @not_surely_set(
; CHECK: %u = load
; CHECK: %v = load
; CHECK: %w = load
define void @not_surely_set(i1 %c, ptr addrspace(1) %out) {
  %a = alloca i32, addrspace(5)
  %b = alloca i32, addrspace(5)
  %twice = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %a
  store i32 1, ptr addrspace(5) %b
  call void @maybe_set(ptr addrspace(5) %a, i1 %c)
  call void @replaceable(ptr addrspace(5) %b)
  call void @set_both(ptr addrspace(5) %twice, ptr addrspace(5) %twice)
  %u = load i32, ptr addrspace(5) %a
  store volatile i32 %u, ptr addrspace(1) %out
  %v = load i32, ptr addrspace(5) %b
  store volatile i32 %v, ptr addrspace(1) %out
  %w = load i32, ptr addrspace(5) %twice
  store volatile i32 %w, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @all_callers_agree(ptr addrspace(5) %p)
; CHECK-NEXT: ret i32 5
define internal i32 @all_callers_agree(ptr addrspace(5) noundef dereferenceable(4) %p) {
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @callers_differ(
; CHECK-NEXT: load
define internal i32 @callers_differ(ptr addrspace(5) %p) {
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @one_caller_passes_anything(
; CHECK-NEXT: load
define internal i32 @one_caller_passes_anything(ptr addrspace(5) %p) {
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @exported(
; CHECK-NEXT: load
define i32 @exported(ptr addrspace(5) %p) {
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @readers(
; CHECK: call i32 @all_callers_agree(ptr addrspace(5) poison)
define void @readers(ptr addrspace(5) %any) {
  %a = alloca i32, addrspace(5)
  store i32 4, ptr addrspace(5) %a
  call i32 @callers_differ(ptr addrspace(5) %a)
  store i32 5, ptr addrspace(5) %a
  call i32 @callers_differ(ptr addrspace(5) %a)
  call i32 @all_callers_agree(ptr addrspace(5) noundef %a)
  call i32 @one_caller_passes_anything(ptr addrspace(5) %a)
  call i32 @one_caller_passes_anything(ptr addrspace(5) %any)
  call i32 @exported(ptr addrspace(5) %a)
  ret void
}

; The callee's `%p` is its caller's `%a`, which holds another `%x`.
; CHECK-LABEL: @recursive(
; CHECK: store i32 %x, ptr addrspace(5) %a
; CHECK: %v = load i32, ptr addrspace(5) %p
define internal i32 @recursive(ptr addrspace(5) %p, i32 %x, i1 %deeper) {
  %a = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %a
  br i1 %deeper, label %again, label %read
again:
  %r = call i32 @recursive(ptr addrspace(5) %a, i32 0, i1 false)
  ret i32 %r
read:
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @start_recursion(i32 %x) {
  %r = call i32 @recursive(ptr addrspace(5) poison, i32 %x, i1 true)
  ret i32 %r
}

; The callee writes its own copy, and reads the caller's bytes as the call is made.
define i32 @own_copy(ptr addrspace(5) byval(i32) %p) {
  %v = load i32, ptr addrspace(5) %p
  store i32 9, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @passed_by_value(
; CHECK: store i32 1, ptr addrspace(5) %a
; CHECK: add i32 %r, 1
define i32 @passed_by_value() {
  %a = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %a
  %r = call i32 @own_copy(ptr addrspace(5) byval(i32) %a)
  %v = load i32, ptr addrspace(5) %a
  %sum = add i32 %r, %v
  ret i32 %sum
}

define void @write_through_context(ptr addrspace(5) %context) {
  %p = load ptr addrspace(5), ptr addrspace(5) %context
  store i32 2, ptr addrspace(5) %p
  ret void
}

; CHECK-LABEL: @written_through_a_context(
; CHECK: %v = load i32, ptr addrspace(5) %a
define i32 @written_through_a_context() {
  %a = alloca i32, addrspace(5)
  %context = alloca ptr addrspace(5), addrspace(5)
  store ptr addrspace(5) %a, ptr addrspace(5) %context
  store i32 1, ptr addrspace(5) %a
  call void @write_through_context(ptr addrspace(5) %context)
  %v = load i32, ptr addrspace(5) %a
  ret i32 %v
}

@tile = internal addrspace(3) global i32 poison

; The cast would need an input that this function has renounced.
; CHECK-LABEL: @gets_shared_address(
; CHECK-NEXT: %p = load ptr
define internal void @gets_shared_address(ptr addrspace(5) %slot) "amdgpu-no-queue-ptr" {
  %p = load ptr, ptr addrspace(5) %slot
  store volatile i32 1, ptr %p
  ret void
}

define amdgpu_kernel void @gives_shared_address() {
  %slot = alloca ptr, addrspace(5)
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(5) %slot
  call void @gets_shared_address(ptr addrspace(5) %slot)
  ret void
}

define void @opted_out(ptr addrspace(5) %p) "spacefold-off" {
  store i32 2, ptr addrspace(5) %p
  ret void
}

; CHECK-LABEL: @calls_opted_out(
; CHECK: %v = load
define i32 @calls_opted_out() {
  %a = alloca i32, addrspace(5)
  call void @opted_out(ptr addrspace(5) %a)
  %v = load i32, ptr addrspace(5) %a
  ret i32 %v
}

; The first word is never read, so its store goes, and with it each promise to make that store.
; CHECK-LABEL: define internal void @sets_two(ptr addrspace(5) %p, i32 %x)
; CHECK-NOT: store i32 1
define internal void @sets_two(ptr addrspace(5) initializes((0, 8)) %p, i32 %x) {
  store i32 1, ptr addrspace(5) %p
  %q = getelementptr inbounds i32, ptr addrspace(5) %p, i32 1
  store i32 %x, ptr addrspace(5) %q
  ret void
}

; CHECK-LABEL: define internal void @hands_on(ptr addrspace(5) %p, i32 %x)
; CHECK-NEXT: call void @sets_two(ptr addrspace(5) %p, i32 %x)
define internal void @hands_on(ptr addrspace(5) initializes((0, 8)) %p, i32 %x) {
  call void @sets_two(ptr addrspace(5) initializes((0, 8)) %p, i32 %x)
  ret void
}

define i32 @reads_the_second(i32 %x) {
  %a = alloca [2 x i32], addrspace(5)
  call void @hands_on(ptr addrspace(5) %a, i32 %x)
  %second = getelementptr inbounds i32, ptr addrspace(5) %a, i32 1
  %v = load volatile i32, ptr addrspace(5) %second
  ret i32 %v
}
