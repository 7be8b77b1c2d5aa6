; Must NOT move a recursive helper's array to the kernel's frame: each level reads its own after the next has run.
; CHECK-LABEL: define internal {{.*}}i32 @descend(
; CHECK-NOT: define
; CHECK: alloca [128 x i32]
; CHECK: call {{.*}}i32 @descend(
; CHECK-LABEL: @search(
target triple = "nvptx64-nvidia-cuda"
define internal i32 @descend(i32 %depth, i32 %i) noinline {
entry:
  %path = alloca [128 x i32], align 4
  %written = getelementptr i32, ptr %path, i32 %i
  store volatile i32 %depth, ptr %written
  %is_leaf = icmp eq i32 %depth, 0
  br i1 %is_leaf, label %end, label %deeper
deeper:
  %next = sub i32 %depth, 1
  %below = call i32 @descend(i32 %next, i32 %i)
  br label %end
end:
  %rest = phi i32 [ 0, %entry ], [ %below, %deeper ]
  %own = load volatile i32, ptr %written
  %sum = add i32 %rest, %own
  ret i32 %sum
}
define ptx_kernel void @search(ptr %out, i32 %depth, i32 %i) {
  %counts = alloca [128 x i32], align 4
  call void @llvm.lifetime.start.p0(ptr %counts)
  %at = getelementptr i32, ptr %counts, i32 %i
  store volatile i32 0, ptr %at
  call void @llvm.lifetime.end.p0(ptr %counts)
  %sum = call i32 @descend(i32 %depth, i32 %i)
  store i32 %sum, ptr %out
  ret void
}
