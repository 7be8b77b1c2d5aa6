; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; Pointers are followed through memory, field by field.

@tile = internal addrspace(3) global [8 x i32] undef
@parked = internal addrspace(3) global [64 x { ptr, ptr }] undef, align 8
@views = addrspace(4) externally_initialized global [4 x ptr] zeroinitializer

; What the host left is global even in a kernel that lets a shared address out.
; CHECK-LABEL: @from_the_host(
; CHECK: store i32 1, ptr addrspace(1)
; CHECK: store i32 2, ptr addrspace(1)
; CHECK: store i32 3, ptr %
define ptx_kernel void @from_the_host(ptr byval({ i32, ptr }) align 8 %parameters, ptr %out, i64 %i) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %out
  %field = getelementptr inbounds i8, ptr %parameters, i64 8
  %one = load ptr, ptr %field
  store i32 1, ptr %one
  %view = getelementptr inbounds ptr, ptr addrspacecast (ptr addrspace(4) @views to ptr), i64 %i
  %two = load ptr, ptr %view
  store i32 2, ptr %two
  %three = load ptr, ptr %two
  store i32 3, ptr %three
  ret void
}

; CHECK-LABEL: define internal void @use_context(
; CHECK: store i32 4, ptr addrspace(3)
; CHECK: store i32 5, ptr addrspace(1)
define internal void @use_context(ptr %context) {
  %shared = load ptr, ptr %context
  store i32 4, ptr %shared
  %field = getelementptr inbounds i8, ptr %context, i64 16
  %global = load ptr, ptr %field
  store i32 5, ptr %global
  ret void
}

; A copy keeps the fields apart, and a number between them harms neither.
define ptx_kernel void @on_the_stack(ptr %global, i32 %n) {
  %context = alloca { ptr, i32, ptr }
  %copy = alloca { ptr, i32, ptr }
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %context
  %number = getelementptr inbounds i8, ptr %context, i64 8
  store i32 %n, ptr %number
  %field = getelementptr inbounds i8, ptr %context, i64 16
  store ptr %global, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %context, i64 24, i1 false)
  call void @use_context(ptr %copy)
  ret void
}

; Any thread may have written any element, but each field has one space.
; CHECK-LABEL: @in_shared_memory(
; CHECK: store i32 6, ptr addrspace(3)
; CHECK: store i32 7, ptr addrspace(1)
; CHECK: store i32 8, ptr %
define ptx_kernel void @in_shared_memory(ptr %global, i32 %mine, i32 %theirs) {
  %first = getelementptr inbounds { ptr, ptr }, ptr addrspace(3) @parked, i32 %mine, i32 0
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) %first
  %second = getelementptr inbounds { ptr, ptr }, ptr addrspace(3) @parked, i32 %mine, i32 1
  store ptr %global, ptr addrspace(3) %second
  fence seq_cst
  %their.first = getelementptr inbounds { ptr, ptr }, ptr addrspace(3) @parked, i32 %theirs, i32 0
  %shared = load ptr, ptr addrspace(3) %their.first
  store i32 6, ptr %shared
  %their.second = getelementptr inbounds { ptr, ptr }, ptr addrspace(3) @parked, i32 %theirs, i32 1
  %again = load ptr, ptr addrspace(3) %their.second
  store i32 7, ptr %again
  %any = getelementptr inbounds ptr, ptr addrspace(3) @parked, i32 %theirs
  %either = load ptr, ptr addrspace(3) %any
  store i32 8, ptr %either
  ret void
}

; A store that the solver meets after the load still counts: at a fixed place, at any, and as a number.
; CHECK-LABEL: @stored_later(
; CHECK: store i32 9, ptr %
; CHECK: store i32 10, ptr %
; CHECK: store i32 11, ptr %
; CHECK: store i32 12, ptr %
define ptx_kernel void @stored_later(ptr %global, i64 %i) {
  %a = alloca [999 x ptr]
  %b = alloca [999 x ptr]
  %c = alloca [999 x ptr]
  %d = alloca ptr
  store ptr %global, ptr %a
  store ptr %global, ptr %b
  store ptr %global, ptr %c
  %some.b = getelementptr inbounds ptr, ptr %b, i64 %i
  %some.c = getelementptr inbounds ptr, ptr %c, i64 %i
  call void @park(ptr %a, ptr %b, ptr %some.c, ptr %d)
  %from.a = load ptr, ptr %a
  store i32 9, ptr %from.a
  %from.b = load ptr, ptr %some.b
  store i32 10, ptr %from.b
  %from.c = load ptr, ptr %c
  store i32 11, ptr %from.c
  %halves = load <2 x i32>, ptr %d
  %bits = bitcast <2 x i32> %halves to i64
  %from.d = inttoptr i64 %bits to ptr
  store i32 12, ptr %from.d
  ret void
}

define internal void @park(ptr %a, ptr %b, ptr %c, ptr %d) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %a
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %b
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %c
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %d
  ret void
}

; Only the back end may cast to the parameter space.
; CHECK-LABEL: define internal i32 @read_parameter(ptr %p)
; CHECK-NEXT: load i32, ptr %p
define internal i32 @read_parameter(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}

define ptx_kernel void @lends_parameter(ptr byval(i32) %parameter) {
  call i32 @read_parameter(ptr %parameter)
  ret void
}
