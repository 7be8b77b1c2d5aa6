; The calls that we have changed pass and return opaque pointers, so that LLVM learns no space through them.
; DEFINE: %{check} = FileCheck %s --implicit-check-not='call {{.*}}annotation'
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s -o %t.ll
; RUN: %{check} < %t.ll

; Further runs of the plugin double no seal, whether or not they lift the seals first.
; RUN: %opt -passes=spacefold-propagate,spacefold-privatise -S %t.ll | %{check}

@table = addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]

declare void @unknown(ptr)

define ptr @next(ptr %p, ptr %unused, ptr %absent, i32 %n) noinline {
  %v = load i32, ptr %p
  %step = add i32 %v, %n
  %next = getelementptr i32, ptr %p, i32 %step
  ret ptr %next
}

; Null and numbers tell nothing.
; CHECK-LABEL: @arguments_and_result(
; CHECK-NEXT: [[P:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr addrspacecast (ptr addrspace(4) @table to ptr), ptr null, ptr null, i32 2,
; CHECK-NEXT: [[WORD:%.*]] = ptrtoint ptr %other to i64
; CHECK-NEXT: [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT: [[UNUSED:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK-NEXT: %next = call ptr @next.private(ptr [[P]], ptr [[UNUSED]], ptr null, i32 %n)
; CHECK-NEXT: [[WORD:%.*]] = ptrtoint ptr %next to i64
; CHECK-NEXT: [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT: [[NEXT:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK-NEXT: call void @unknown(ptr [[NEXT]])
define ptx_kernel void @arguments_and_result(ptr %other, i32 %n) {
  %next = call ptr @next(ptr addrspacecast (ptr addrspace(4) @table to ptr), ptr %other, ptr null, i32 %n)
  call void @unknown(ptr %next)
  ret void
}

define internal void @bump(ptr %p) {
  call void @unknown(ptr %p)
  ret void
}

; LLVM knew all the callers of this one before.
; CHECK-LABEL: @unchanged(
; CHECK-NEXT: call void @bump(ptr addrspacecast (ptr addrspace(4) @table to ptr))
define ptx_kernel void @unchanged() {
  call void @bump(ptr addrspacecast (ptr addrspace(4) @table to ptr))
  ret void
}
