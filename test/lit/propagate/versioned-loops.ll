; RUN: %opt %nvptx -passes=spacefold-propagate -pass-remarks-missed=spacefold -S %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t

@tile = internal addrspace(3) global [64 x i32] poison

; CHECK-LABEL: @by_parameter(
; CHECK-DAG:   store i32 {{.*}}, ptr addrspace(1)
; CHECK-DAG:   store i32 {{.*}}, ptr addrspace(3)
define ptx_kernel void @by_parameter(ptr %spare, i32 %n) {
entry:
  %large = icmp sgt i32 %n, 64
  %work = select i1 %large, ptr %spare, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %work, i32 %i
  store i32 %i, ptr %at
  call void @llvm.nvvm.barrier0()
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; Threads in two versions would wait at two barriers.
; REMARK: loop does not get a version for each space: its threads may choose differently
; CHECK-LABEL: @by_thread(
; CHECK:       store i32 %i, ptr %at
; CHECK-NOT:   store
define ptx_kernel void @by_thread(ptr %spare, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %large = icmp sgt i32 %thread, 31
  %work = select i1 %large, ptr %spare, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %work, i32 %i
  store i32 %i, ptr %at
  call void @llvm.nvvm.barrier0()
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @no_loop(
; CHECK:       store i32 1, ptr %work
define ptx_kernel void @no_loop(ptr %spare, i1 %large) {
  %work = select i1 %large, ptr %spare, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  store i32 1, ptr %work
  ret void
}

declare void @llvm.nvvm.barrier0()
