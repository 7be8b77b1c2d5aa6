; RUN: %opt %nvptx -passes=spacefold-merge-stores -S %s | FileCheck %s
; RUN: sed 's/ptx_kernel/amdgpu_kernel/' %s | %opt %amdgpu -passes=spacefold-merge-stores -S | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold-merge-stores -pass-remarks=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK
; RUN: %opt %nvptx -passes=spacefold-merge-stores -opt-bisect-limit=1 -S %s 2>/dev/null | not grep '\.stores'

; REMARK: 3 paths now store together
; REMARK: 2 paths now store together
; REMARK-NOT: remark

declare void @other()

; The merged store promises only what all three did.
; CHECK-LABEL: @chain(
; CHECK: end.stores:
; CHECK-NEXT: [[V:%.*]] = phi i32 {{.*}}%a{{.*}}
; CHECK: [[I:%.*]] = sext i32 %i to i64
; CHECK-NEXT: [[P:%.*]] = getelementptr i32, ptr %p, i64 [[I]]
; CHECK-NEXT: store i32 [[V]], ptr [[P]], align 2{{$}}
; CHECK: phi i32 [ 9, %entry ], [ %r.ph, %end.stores ]
define ptx_kernel void @chain(ptr %p, i32 %i, i32 %which, i32 %a) {
entry:
  switch i32 %which, label %end [ i32 0, label %first  i32 1, label %second  i32 2, label %third ]
first:
  %i1 = sext i32 %i to i64
  %p1 = getelementptr inbounds i32, ptr %p, i64 %i1
  store i32 %a, ptr %p1, align 4, !tbaa !0
  br label %end
second:
  %i2 = sext i32 %i to i64
  %p2 = getelementptr i32, ptr %p, i64 %i2
  %b = load i32, ptr %p
  store i32 %b, ptr %p2, align 2
  br label %end
third:
  %i3 = sext i32 %i to i64
  %p3 = getelementptr inbounds i32, ptr %p, i64 %i3
  store i32 3, ptr %p3, align 4, !tbaa !0
  br label %end
end:
  %r = phi i32 [ 9, %entry ], [ 0, %first ], [ 1, %second ], [ 2, %third ]
  store i32 %r, ptr %p
  ret void
}

; CHECK-LABEL: @in_their_order(
; CHECK: end.stores:
; CHECK: store i32 {{.*}}, ptr %p
; CHECK-NEXT: store i16 7, ptr %q
define ptx_kernel void @in_their_order(ptr %p, ptr %q, i1 %c) {
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  store i16 7, ptr %q
  br label %end
right:
  store i32 2, ptr %p
  store i16 7, ptr %q
  br label %end
end:
  ret void
}

; CHECK-LABEL: @apart(
; CHECK-NOT: .stores
define ptx_kernel void @apart(ptr %p, ptr %q, i32 %i, i32 %which) {
  switch i32 %which, label %plain [
    i32 0, label %volatile  i32 1, label %atomic  i32 2, label %read  i32 3, label %call  i32 4, label %type
    i32 5, label %index  i32 6, label %scale  i32 7, label %more  i32 8, label %streaming  i32 9, label %neighbour
  ]
plain:
  %p0 = getelementptr i32, ptr %p, i32 %i
  store i32 0, ptr %p0
  br label %end
volatile:
  %p1 = getelementptr i32, ptr %p, i32 %i
  store volatile i32 1, ptr %p1
  br label %end
atomic:
  %p2 = getelementptr i32, ptr %p, i32 %i
  store atomic i32 2, ptr %p2 monotonic, align 4
  br label %end
read:
  %p3 = getelementptr i32, ptr %p, i32 %i
  store i32 3, ptr %p3
  %seen = load i32, ptr %q
  br label %end
call:
  %p4 = getelementptr i32, ptr %p, i32 %i
  store i32 4, ptr %p4
  call void @other() memory(none)
  br label %end
type:
  %p5 = getelementptr i32, ptr %p, i32 %i
  store float 5.0, ptr %p5
  br label %end
index:
  %p6 = getelementptr i32, ptr %p, i32 %which
  store i32 6, ptr %p6
  br label %end
scale:
  %p7 = getelementptr i64, ptr %p, i32 %i
  store i32 7, ptr %p7
  br label %end
more:
  %p8 = getelementptr i32, ptr %p, i32 %i
  store i32 8, ptr %p8
  store i32 8, ptr %q
  br label %end
streaming:
  %p9 = getelementptr i32, ptr %p, i32 %i
  store i32 9, ptr %p9, !nontemporal !{i32 1}
  br label %end
neighbour:
  store i32 10, ptr %q
  %between = load i32, ptr %p
  %p10 = getelementptr i32, ptr %p, i32 %i
  store i32 %between, ptr %p10
  br label %end
end:
  ret void
}

; CHECK-LABEL: @into_and_round_a_loop(
; CHECK-NOT: .stores
define ptx_kernel void @into_and_round_a_loop(ptr %p, i1 %c) {
  store i32 0, ptr %p
  br label %loop
loop:
  br i1 %c, label %latch, label %end
latch:
  store i32 1, ptr %p
  br label %loop
end:
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !{!"root"}, i64 0}
