; RUN: %opt %nvptx -passes=spacefold-registers -S %s | FileCheck %s
; RUN: %opt %nvptx -passes='spacefold-registers<before-link>' -S %s | FileCheck %s --check-prefix=EARLY

; EARLY-LABEL: @read(
; EARLY-NEXT:  alloca

; CHECK-LABEL: @read(
; CHECK-NOT:   alloca
; CHECK:       [[SECOND:%.*]] = icmp eq i32
; CHECK:       select i1 [[SECOND]], float %b, float %a
define ptx_kernel void @read(ptr %out, float %a, float %b, i32 %i) {
  %row = alloca [2 x float]
  %second = getelementptr inbounds i8, ptr %row, i64 4
  store float %a, ptr %row
  store float %b, ptr %second
  %at = getelementptr inbounds float, ptr %row, i32 %i
  %v = load float, ptr %at
  store float %v, ptr %out
  ret void
}

; CHECK-LABEL: @write(
; CHECK-NOT:   alloca
; CHECK:       select i1 {{%.*}}, float %b, float %a
define ptx_kernel void @write(ptr %out, float %a, float %b, i32 %i) {
  %row = alloca [2 x float]
  %second = getelementptr inbounds i8, ptr %row, i64 4
  store float %a, ptr %row
  store float %a, ptr %second
  %at = getelementptr inbounds float, ptr %row, i32 %i
  store float %b, ptr %at
  %v = load float, ptr %second
  store float %v, ptr %out
  ret void
}

; CHECK-LABEL: @too_many_choices(
; CHECK-NEXT:  alloca [17 x float]
define ptx_kernel void @too_many_choices(ptr %out, float %a, i32 %i) {
  %row = alloca [17 x float]
  %at = getelementptr inbounds float, ptr %row, i32 %i
  store float %a, ptr %at
  %whole = load <17 x float>, ptr %row, align 4
  store <17 x float> %whole, ptr %out
  ret void
}

; CHECK-LABEL: @pushed(
; CHECK-NOT:   alloca
define ptx_kernel void @pushed(ptr %out, float %a, i32 %i) "spacefold-push"="stack" {
  %row = alloca [17 x float]
  store float %a, ptr %row
  %at = getelementptr inbounds float, ptr %row, i32 %i
  %v = load float, ptr %at
  store float %v, ptr %out
  ret void
}

; CHECK-LABEL: @held(
; CHECK-NEXT:  alloca
define ptx_kernel void @held(ptr %out, float %a, i32 %i) "spacefold-hold"="stack" {
  %row = alloca [2 x float]
  store float %a, ptr %row
  %at = getelementptr inbounds float, ptr %row, i32 %i
  %v = load float, ptr %at
  store float %v, ptr %out
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK-NEXT:  alloca
; CHECK:       load volatile
define ptx_kernel void @volatile(ptr %out, float %a, i32 %i) {
  %row = alloca [2 x float]
  store float %a, ptr %row
  %at = getelementptr inbounds float, ptr %row, i32 %i
  %v = load volatile float, ptr %at
  store float %v, ptr %out
  ret void
}

; CHECK-LABEL: @escapes(
; CHECK-NEXT:  alloca
; CHECK:       load float, ptr %at
define ptx_kernel void @escapes(ptr %out, i32 %i) {
  %row = alloca [2 x float]
  store ptr %row, ptr %out
  call void @unknown()
  %at = getelementptr inbounds float, ptr %row, i32 %i
  %v = load float, ptr %at
  store float %v, ptr %out
  ret void
}

; The other arm may be out of bounds, so it is read only where it is chosen.
; CHECK-LABEL: @chosen(
; CHECK-NOT:   {{alloca|load}}
; CHECK:       br i1 %inside
; CHECK:       load float, ptr %in
; CHECK:       phi float
define ptx_kernel void @chosen(ptr %out, ptr %in, float %grey, i1 %inside) {
  %border = alloca [2 x float]
  %second = getelementptr inbounds i8, ptr %border, i64 4
  store float %grey, ptr %border
  store float %grey, ptr %second
  %from = select i1 %inside, ptr %in, ptr %border
  %v = load float, ptr %from
  store float %v, ptr %out
  ret void
}

@table = addrspace(4) constant float 1.0

; A store to constant memory would not compile, even on a path that never runs.
; CHECK-LABEL: @chosen_with_a_constant(
; CHECK-NEXT:  alloca
define ptx_kernel void @chosen_with_a_constant(ptr %out, i1 %never) {
  %own = alloca float
  %to = select i1 %never, ptr addrspacecast (ptr addrspace(4) @table to ptr), ptr %own
  store float 2.0, ptr %to
  %v = load float, ptr %own
  store float %v, ptr %out
  ret void
}

; CHECK-LABEL: @chosen_with_a_parameter(
; CHECK-NEXT:  alloca
define ptx_kernel void @chosen_with_a_parameter(ptr %out, ptr byval(float) %given, i1 %never) {
  %own = alloca float
  %to = select i1 %never, ptr %given, ptr %own
  store float 2.0, ptr %to
  %v = load float, ptr %own
  store float %v, ptr %out
  ret void
}

; CHECK-LABEL: @made_late(
; CHECK-NOT:   alloca
; CHECK:       store float %a, ptr %out
define ptx_kernel void @made_late(ptr %out, float %a, i1 %c) {
  br i1 %c, label %late, label %end
late:
  %own = alloca float
  store float %a, ptr %own
  %v = load float, ptr %own
  store float %v, ptr %out
  br label %end
end:
  ret void
}

; Each round has an object of its own, and reads the one before.
; CHECK-LABEL: @made_in_each_round(
; CHECK:       loop:
; CHECK:       alloca
define ptx_kernel void @made_in_each_round(ptr %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi ptr [ %out, %entry ], [ %own, %loop ]
  %own = alloca i32
  store i32 %i, ptr %own
  %v = load i32, ptr %before
  store i32 %v, ptr %out
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; Only the 32 words that the index reaches stay.
; CHECK-LABEL: @sliced(
; CHECK-NEXT:  alloca [128 x i8]
; CHECK-NOT:   alloca
; CHECK:       add i32 {{.*}}%a
define ptx_kernel void @sliced(ptr %out, i32 %a, i32 %i, i32 %j) {
  %record = alloca [48 x i32]
  %field = getelementptr inbounds i8, ptr %record, i64 160
  store i32 %a, ptr %field
  %small.i = and i32 %i, 31
  %small.j = and i32 %j, 31
  %to = getelementptr inbounds i32, ptr %record, i32 %small.i
  %from = getelementptr inbounds i32, ptr %record, i32 %small.j
  store i32 %j, ptr %to
  %v = load i32, ptr %from
  %w = load i32, ptr %field
  %sum = add i32 %v, %w
  store i32 %sum, ptr %out
  ret void
}

declare void @unknown()
