; A loop may run down to the place before a copy. If the source lies at zero, that place sorts above it, so pointers
; into the source are ordered by their distance.
; RUN: %opt %nvptx -passes=spacefold-copies -S %s | FileCheck %s --implicit-check-not=alloca

@in_constant = external addrspace(4) constant [16 x i32], align 4
@in_global = external addrspace(1) constant [16 x i32], align 4

; CHECK-LABEL: @from_constant(
; CHECK: [[P:%.*]] = ptrtoint ptr addrspace(4) %p to
; CHECK: [[DISTANCE:%.*]] = sub {{i[0-9]+}} [[P]], ptrtoint (ptr addrspace(4) @in_constant to
; CHECK: %inside = icmp sge {{i[0-9]+}} [[DISTANCE]], 0
; CHECK: %first = icmp eq ptr addrspace(4) %p, @in_constant
define i32 @from_constant(i64 %i) {
  %copy = alloca [16 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %copy, ptr addrspace(4) align 4 @in_constant, i64 64, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i64 %i
  %inside = icmp uge ptr %p, %copy
  %first = icmp eq ptr %p, %copy
  %v = load i32, ptr %p
  %both = xor i1 %inside, %first
  %result = select i1 %both, i32 %v, i32 0
  ret i32 %result
}

; Global memory has no object at zero.
; CHECK-LABEL: @from_global(
; CHECK: %inside = icmp uge ptr addrspace(1) %p, @in_global
define i32 @from_global(i64 %i) {
  %copy = alloca [16 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr align 4 %copy, ptr addrspace(1) align 4 @in_global, i64 64, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i64 %i
  %inside = icmp uge ptr %p, %copy
  %v = load i32, ptr %p
  %result = select i1 %inside, i32 %v, i32 0
  ret i32 %result
}
