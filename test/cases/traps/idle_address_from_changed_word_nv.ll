; Must NOT repeat the load that idle addresses come from when it computes them anew: the loop overwrites that word.
; CHECK-LABEL: @scatter(
; CHECK: load i32
; CHECK-NOT: load i32
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @scatter(ptr %out, ptr %cell, ptr %in, i32 %n) nounwind "spacefold-push"="arithmetic" {
entry:
  %key = load i32, ptr %cell
  %i0 = mul i32 %key, 3
  %p0 = getelementptr float, ptr %out, i32 %i0
  %i1 = mul i32 %key, 5
  %p1 = getelementptr float, ptr %out, i32 %i1
  %i2 = mul i32 %key, 7
  %p2 = getelementptr float, ptr %out, i32 %i2
  %i3 = mul i32 %key, 9
  %p3 = getelementptr float, ptr %out, i32 %i3
  %i4 = mul i32 %key, 11
  %p4 = getelementptr float, ptr %out, i32 %i4
  %i5 = mul i32 %key, 13
  %p5 = getelementptr float, ptr %out, i32 %i5
  %i6 = mul i32 %key, 15
  %p6 = getelementptr float, ptr %out, i32 %i6
  %i7 = mul i32 %key, 17
  %p7 = getelementptr float, ptr %out, i32 %i7
  %i8 = mul i32 %key, 19
  %p8 = getelementptr float, ptr %out, i32 %i8
  store float 0.0, ptr %p0
  store float 0.0, ptr %p1
  store float 0.0, ptr %p2
  store float 0.0, ptr %p3
  store float 0.0, ptr %p4
  store float 0.0, ptr %p5
  store float 0.0, ptr %p6
  store float 0.0, ptr %p7
  store float 0.0, ptr %p8
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %later, %loop ]
  %sums = phi <16 x float> [ zeroinitializer, %entry ], [ %next, %loop ]
  %terms = load volatile <16 x float>, ptr %in
  %next = fadd <16 x float> %sums, %terms
  %sum = call float @llvm.vector.reduce.fadd.v16f32(float 0.0, <16 x float> %next)
  store i32 %round, ptr %cell
  %later = add i32 %round, 1
  %again = icmp ult i32 %later, %n
  br i1 %again, label %loop, label %end
end:
  store float %sum, ptr %p0
  store float %sum, ptr %p1
  store float %sum, ptr %p2
  store float %sum, ptr %p3
  store float %sum, ptr %p4
  store float %sum, ptr %p5
  store float %sum, ptr %p6
  store float %sum, ptr %p7
  store float %sum, ptr %p8
  ret void
}
