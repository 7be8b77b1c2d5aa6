; NVPTX's lanes take turns at different addresses of constant memory, so a copy that they often read that way stays.
; A loop counts as 8 rounds, and a copy of 64 words pays from more than 16 reads on.
; RUN: %opt %nvptx -passes=spacefold-copies -pass-remarks-missed=spacefold -S %s 2>&1 | FileCheck %s

; Global memory serves all lanes at once.
; RUN: sed 's/addrspace(4)/addrspace(1)/g; s/p0.p4/p0.p1/' %s | %opt %nvptx -passes=spacefold-copies -S \
; RUN:   | FileCheck %s --check-prefix=GLOBAL --implicit-check-not=alloca
; GLOBAL-COUNT-8: load i32, ptr addrspace(1)

; CHECK: lanes would often take turns at different addresses of its source
; CHECK-NOT: remark

@weights = external addrspace(4) constant [64 x i32], align 4

; CHECK-LABEL: @often_by_lane(
; CHECK: getelementptr inbounds i32, ptr %copy, i32 %i
define void @often_by_lane(ptr %out, i32 %given, i32 %n) {
entry:
  %copy = alloca [64 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %copy, ptr addrspace(4) align 4 @weights, i64 256, i1 false)
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [ %lane, %entry ], [ %next, %loop ]
  %p0 = getelementptr inbounds i32, ptr %copy, i32 %i
  %v0 = load i32, ptr %p0
  %p1 = getelementptr inbounds i32, ptr %copy, i32 %v0
  %v1 = load i32, ptr %p1
  %p2 = getelementptr inbounds i32, ptr %copy, i32 %v1
  %v2 = load i32, ptr %p2
  store i32 %v2, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @seldom_by_lane(
; CHECK-NOT: alloca
; CHECK: getelementptr inbounds i32, ptr addrspace(4) @weights, i32 %i
define void @seldom_by_lane(ptr %out, i32 %given, i32 %n) {
entry:
  %copy = alloca [64 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %copy, ptr addrspace(4) align 4 @weights, i64 256, i1 false)
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [ %lane, %entry ], [ %next, %loop ]
  %p0 = getelementptr inbounds i32, ptr %copy, i32 %i
  %v0 = load i32, ptr %p0
  %p1 = getelementptr inbounds i32, ptr %copy, i32 %v0
  %v1 = load i32, ptr %p1
  store i32 %v1, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @often_at_one_address(
; CHECK-NOT: alloca
; CHECK: getelementptr inbounds i32, ptr addrspace(4) @weights, i32 %i
define void @often_at_one_address(ptr %out, i32 %given, i32 %n) {
entry:
  %copy = alloca [64 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %copy, ptr addrspace(4) align 4 @weights, i64 256, i1 false)
  br label %loop
loop:
  %i = phi i32 [ %given, %entry ], [ %next, %loop ]
  %p0 = getelementptr inbounds i32, ptr %copy, i32 %i
  %v0 = load i32, ptr %p0
  %p1 = getelementptr inbounds i32, ptr %copy, i32 %v0
  %v1 = load i32, ptr %p1
  %p2 = getelementptr inbounds i32, ptr %copy, i32 %v1
  %v2 = load i32, ptr %p2
  store i32 %v2, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
