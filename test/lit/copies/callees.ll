; RUN: %opt %amdgpu -passes=spacefold-copies -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %amdgpu %t.ll -o /dev/null
; RUN: %opt %amdgpu -passes='spacefold-copies<max-clones=0>' -pass-remarks-missed=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=BUDGET

; BUDGET: stack copy of 64 bytes stays: specialising a function for it would pass max-clones or max-growth (call of outer in nested)

@a = external addrspace(4) constant [16 x i32], align 4

define internal i32 @inner(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define internal i32 @outer(ptr nonnull %table, ptr %same, i32 %i) {
  %p = getelementptr inbounds i32, ptr %table, i32 %i
  %v = call i32 @inner(ptr %p)
  %w = load i32, ptr %same
  %sum = add i32 %v, %w
  ret i32 %sum
}

; CHECK-LABEL: define i32 @nested(
; CHECK-NEXT:  [[TABLE:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) @a,
; CHECK-NEXT:  [[SAME:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) @a,
; CHECK-NEXT:  call i32 @outer(ptr addrspace(4) [[TABLE]], ptr addrspace(4) [[SAME]], i32 %i)
define i32 @nested(i32 %i) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %copy to ptr
  call void @llvm.memcpy.p0.p4.i64(ptr %generic, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call i32 @outer(ptr %generic, ptr %generic, i32 %i)
  ret i32 %v
}

; CHECK-LABEL: define i32 @exported(ptr addrspace(5) byref([16 x i32]) %given, i32 %i)
; CHECK-NEXT:  alloca
define i32 @exported(ptr addrspace(5) byref([16 x i32]) %given, i32 %i) {
  %own = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) %own, ptr addrspace(5) align 4 %given, i64 64, i1 false)
  %p = getelementptr inbounds i32, ptr addrspace(5) %own, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @calls_exported(
; CHECK-NEXT:  [[A:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) @a,
; CHECK-NEXT:  call i32 @exported.private(ptr addrspace(4) [[A]], i32 %i)
define i32 @calls_exported(i32 %i) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call i32 @exported(ptr addrspace(5) byref([16 x i32]) %copy, i32 %i)
  ret i32 %v
}

define internal void @writes(ptr addrspace(5) %p) {
  store i32 1, ptr addrspace(5) %p
  ret void
}

; CHECK-LABEL: define void @callee_writes(
; CHECK-NEXT:  alloca
define void @callee_writes() {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  call void @writes(ptr addrspace(5) %copy)
  ret void
}

define internal i1 @asks(ptr %p) {
  %private = call i1 @llvm.amdgcn.is.private(ptr %p)
  ret i1 %private
}

; CHECK-LABEL: define i1 @callee_asks_for_the_space(
; CHECK-NEXT:  alloca
define i1 @callee_asks_for_the_space() {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %copy to ptr
  call void @llvm.memcpy.p0.p4.i64(ptr %generic, ptr addrspace(4) @a, i64 64, i1 false)
  %private = call i1 @asks(ptr %generic)
  ret i1 %private
}

define weak i32 @replaceable(ptr addrspace(5) %p) {
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @callee_is_weak(
; CHECK-NEXT:  alloca
define i32 @callee_is_weak() {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call i32 @replaceable(ptr addrspace(5) %copy)
  ret i32 %v
}

define internal i32 @opted_out(ptr addrspace(5) %p) "spacefold-off" {
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @callee_has_opted_out(
; CHECK-NEXT:  alloca
define i32 @callee_has_opted_out() {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call i32 @opted_out(ptr addrspace(5) %copy)
  ret i32 %v
}

define internal <4 x i32> @wide(ptr addrspace(5) %p) {
  %v = load <4 x i32>, ptr addrspace(5) %p, align 16
  ret <4 x i32> %v
}

; CHECK-LABEL: define <4 x i32> @callee_needs_alignment(
; CHECK-NEXT:  alloca
define <4 x i32> @callee_needs_alignment() {
  %copy = alloca [16 x i32], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call <4 x i32> @wide(ptr addrspace(5) %copy)
  ret <4 x i32> %v
}

; CHECK-LABEL: define internal i32 @outer(ptr addrspace(4) {{(nonnull )?}}%table, ptr addrspace(4) %same, i32 %i)
; CHECK-NEXT:  %p = getelementptr inbounds i32, ptr addrspace(4) %table, i32 %i
; CHECK-NEXT:  [[P:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) %p,
; CHECK-NEXT:  call i32 @inner(ptr addrspace(4) [[P]])
; CHECK-NEXT:  load i32, ptr addrspace(4) %same

; CHECK-LABEL: define internal i32 @inner(ptr addrspace(4) %p)
; CHECK-NEXT:  load i32, ptr addrspace(4) %p

; The specialised callee's own copy goes too.
; CHECK-LABEL: define internal i32 @exported.private(ptr addrspace(4) %given, i32 %i)
; CHECK-NEXT:  %p = getelementptr inbounds i32, ptr addrspace(4) %given, i32 %i
