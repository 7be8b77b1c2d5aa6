; Each set of parameters that changes space is a copy of the function, and counts as one.
; RUN: %opt %amdgpu -passes='spacefold-copies<max-clones=2>' -S %s | FileCheck %s --implicit-check-not=define

@a = external addrspace(4) constant [16 x i32], align 4

; CHECK: define i32 @sum(
define i32 @sum(ptr addrspace(5) %p, ptr addrspace(5) %q) {
  %v = load i32, ptr addrspace(5) %p
  %w = load i32, ptr addrspace(5) %q
  %sum = add i32 %v, %w
  ret i32 %sum
}

; CHECK:      define i32 @first(
; CHECK-NEXT: [[A:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) @a,
; CHECK-NEXT: [[OTHER:%.*]] = call ptr addrspace(5) @llvm.ptr.annotation.p5.p0(ptr addrspace(5) %other,
; CHECK-NEXT: call i32 @sum.private{{.*}}(ptr addrspace(4) [[A]], ptr addrspace(5) [[OTHER]])
define i32 @first(ptr addrspace(5) %other) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call i32 @sum(ptr addrspace(5) %copy, ptr addrspace(5) %other)
  ret i32 %v
}

; CHECK:      define i32 @second(
; CHECK-NEXT: [[OTHER:%.*]] = call ptr addrspace(5) @llvm.ptr.annotation.p5.p0(ptr addrspace(5) %other,
; CHECK-NEXT: [[A:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) @a,
; CHECK-NEXT: call i32 @sum.private{{.*}}(ptr addrspace(5) [[OTHER]], ptr addrspace(4) [[A]])
define i32 @second(ptr addrspace(5) %other) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call i32 @sum(ptr addrspace(5) %other, ptr addrspace(5) %copy)
  ret i32 %v
}

; CHECK:      define i32 @both(
; CHECK-NEXT: alloca
define i32 @both() {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %v = call i32 @sum(ptr addrspace(5) %copy, ptr addrspace(5) %copy)
  ret i32 %v
}

; CHECK-COUNT-2: define internal i32 @sum.private
