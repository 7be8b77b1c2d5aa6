; What must stay in the entry block keeps the code after a choice from being copied.
; RUN: %opt -passes=spacefold-propagate -S %s | FileCheck %s --implicit-check-not=space.first
target triple = "nvptx64-nvidia-cuda"

@tile = addrspace(3) global [64 x i32] poison

declare void @use(ptr)

; CHECK-LABEL: @stack_object(
define ptx_kernel void @stack_object(ptr %far, i1 %is_far, i32 %count) {
entry:
  %chosen = select i1 %is_far, ptr %far, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %object = alloca [100 x i32]
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %chosen, i32 %i
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %next, %count
  br i1 %is_done, label %end, label %loop
end:
  call void @use(ptr %object)
  ret void
}

; CHECK-LABEL: @token(
define ptx_kernel void @token(ptr %far, i1 %is_far, i32 %count) convergent {
entry:
  %chosen = select i1 %is_far, ptr %far, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %token = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %chosen, i32 %i
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %next, %count
  br i1 %is_done, label %end, label %loop
end:
  ret void
}
