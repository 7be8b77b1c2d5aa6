; A restrict kernel may be launched in place, or wait for its input. Its copy goes only where neither can matter.
; RUN: %opt %nvptx -passes=spacefold-copies -S %s | FileCheck %s

@tile = addrspace(3) global i32 undef

; CHECK-LABEL: @store_after_the_read(
; CHECK-NOT: alloca
; CHECK: getelementptr inbounds i32, ptr {{.*}}, i32 %i
define ptx_kernel void @store_after_the_read(ptr noalias readonly %in, ptr noalias %out, i32 %i) {
  %copy = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %in, i64 32, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

; CHECK-LABEL: @store_before_the_read(
; CHECK-NEXT: alloca
; CHECK: getelementptr inbounds i32, ptr %copy, i32 %i
define ptx_kernel void @store_before_the_read(ptr noalias readonly %in, ptr noalias %out, i32 %i) {
  %copy = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %in, i64 32, i1 false)
  store i32 0, ptr %out
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

; The back end may sink the read to its use.
; CHECK-LABEL: @store_before_the_use(
; CHECK-NEXT: alloca
; CHECK: getelementptr inbounds i32, ptr %copy, i32 %i
define ptx_kernel void @store_before_the_use(ptr noalias readonly %in, ptr noalias %out, ptr %other, i32 %i) {
  %copy = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %in, i64 32, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 0, ptr %other
  store i32 %v, ptr %out
  ret void
}

; A kernel is lent only global memory.
; CHECK-LABEL: @shared_store_before_the_read(
; CHECK-NOT: alloca
; CHECK: getelementptr inbounds i32, ptr {{.*}}, i32 %i
define ptx_kernel void @shared_store_before_the_read(ptr noalias readonly %in, ptr noalias %out, i32 %i) {
  %copy = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %in, i64 32, i1 false)
  store i32 0, ptr addrspace(3) @tile
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

; Each round's store comes before the next round's copy.
; CHECK-LABEL: @grid_stride(
; CHECK-NOT: alloca
; CHECK: getelementptr inbounds i32, ptr {{.*}}, i32 %i
define ptx_kernel void @grid_stride(ptr noalias readonly %in, ptr noalias %out, i32 %i, i64 %stride, i64 %n) {
entry:
  %copy = alloca [8 x i32], align 4
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds [8 x i32], ptr %in, i64 %at
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %from, i64 32, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  %to = getelementptr inbounds i32, ptr %out, i64 %at
  store i32 %v, ptr %to
  %next = add i64 %at, %stride
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Here it comes between the one copy and the next round's read.
; CHECK-LABEL: @copied_before_the_loop(
; CHECK: alloca
; CHECK: getelementptr inbounds i32, ptr %copy, i64 %at
define ptx_kernel void @copied_before_the_loop(ptr noalias readonly %in, ptr noalias %out, i64 %n) {
entry:
  %copy = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %in, i64 32, i1 false)
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %copy, i64 %at
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A load of the source could move above the wait, where the memcpy cannot.
; CHECK-LABEL: @wait_before_the_copy(
; CHECK-NEXT: alloca
; CHECK: getelementptr inbounds i32, ptr %copy, i32 %i
define ptx_kernel void @wait_before_the_copy(ptr noalias readonly %in, ptr noalias %out, i32 %i) {
  %copy = alloca [8 x i32], align 4
  call void asm sideeffect "griddepcontrol.wait;", "~{memory}"()
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %in, i64 32, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
