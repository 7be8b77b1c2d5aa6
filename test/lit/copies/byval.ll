; RUN: %opt %nvptx -passes='spacefold-copies,sroa' -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %nvptx %t.ll -o /dev/null

%Node = type { i32, i8, float, ptr }
%Big = type [64 x float]

@weights = external addrspace(4) constant %Big, align 4

; CHECK-LABEL: define internal float @few(i32 noundef %before, float %0, i32 signext %after)
; CHECK-NOT:   load
; CHECK:       ret float %0
define internal float @few(i32 noundef %before, ptr byval(%Node) align 8 %node, i32 signext %after) {
  %p = getelementptr inbounds %Node, ptr %node, i32 0, i32 2
  %v = load float, ptr %p
  ret float %v
}

; CHECK-LABEL: define internal float @hands_on(float %0)
; CHECK-NEXT:  call float @few(i32 noundef 1, float %0, i32 signext 2)
define internal float @hands_on(ptr byval(%Node) align 8 %node) {
  %v = call float @few(i32 noundef 1, ptr byval(%Node) align 8 %node, i32 signext 2)
  ret float %v
}

; CHECK-LABEL: define float @temporary(
; CHECK-NEXT:  call float @hands_on(float %x)
define float @temporary(float %x) {
  %t = alloca %Node, align 8
  %p = getelementptr inbounds %Node, ptr %t, i32 0, i32 2
  store float %x, ptr %p
  %v = call float @hands_on(ptr byval(%Node) align 8 %t)
  ret float %v
}

; A union's bytes may lie in the padding of its type.
; CHECK-LABEL: define internal i32 @reads_padding(i8 %0, i8 %1, i16 %2)
define internal i32 @reads_padding(ptr byval(%Node) align 8 %node) {
  %p = getelementptr inbounds i8, ptr %node, i64 4
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @exported(ptr byval(%Node) align 8 %node)
define i32 @exported(ptr byval(%Node) align 8 %node) {
  %v = load i32, ptr %node
  ret i32 %v
}

; CHECK-LABEL: define i32 @calls_both(
; CHECK:       call i32 @reads_padding(i8 %{{.*}}, i8 %{{.*}}, i16 %{{.*}})
; CHECK:       call i32 @exported.private(i32 %{{.*}})
define i32 @calls_both(ptr %node) {
  %a = call i32 @reads_padding(ptr byval(%Node) align 8 %node)
  %b = call i32 @exported(ptr byval(%Node) align 8 %node)
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: define internal float @indexes(ptr byval([64 x float]) align 4 %table, ptr %out, i32 %i)
define internal float @indexes(ptr byval(%Big) align 4 %table, ptr %out, i32 %i) {
  store float 0.0, ptr %out
  %p = getelementptr inbounds float, ptr %table, i32 %i
  %v = load float, ptr %p
  ret float %v
}

; CHECK-LABEL: define float @from_constant(
; CHECK-NEXT:  [[WEIGHTS:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) @weights,
; CHECK-NEXT:  [[WORD:%.*]] = ptrtoint ptr %out to i64
; CHECK-NEXT:  [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT:  [[OUT:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK-NEXT:  call float @[[FOR_CONSTANT:indexes.private[.0-9]*]](ptr addrspace(4) [[WEIGHTS]], ptr [[OUT]], i32 %i)
define float @from_constant(ptr %out, i32 %i) {
  %v = tail call float @indexes(ptr byval(%Big) align 4 addrspacecast (ptr addrspace(4) @weights to ptr), ptr %out, i32 %i)
  ret float %v
}

; CHECK-LABEL: define float @from_the_stack(
; CHECK:  [[WORD:%.*]] = ptrtoint ptr %out to i64
; CHECK-NEXT:  [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT:  [[OUT:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK:       {{= call}} float @indexes.private{{.*}}(ptr addrspace(5) %{{.*}}, ptr [[OUT]], i32 %i)
define float @from_the_stack(ptr %in, ptr %out, i32 %i) {
  %t = alloca %Big, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %in, i64 256, i1 false)
  %v = tail call float @indexes(ptr byval(%Big) align 4 %t, ptr %out, i32 %i)
  ret float %v
}

; The callee writes the argument through its other parameter.
; CHECK-LABEL: define float @changed_during_the_call(
; CHECK:       [[OUT:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %t,
; CHECK-NEXT:  call float @indexes(ptr byval([64 x float]) align 4 %t, ptr [[OUT]], i32 %i)
define float @changed_during_the_call(ptr %in, i32 %i) {
  %t = alloca %Big, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %in, i64 256, i1 false)
  %v = call float @indexes(ptr byval(%Big) align 4 %t, ptr %t, i32 %i)
  ret float %v
}

; CHECK-LABEL: define float @from_anywhere(
; CHECK-NEXT:  [[WORD:%.*]] = ptrtoint ptr %out to i64
; CHECK-NEXT:  [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT:  [[OUT:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK-NEXT:  call float @indexes(ptr byval([64 x float]) align 4 %in, ptr [[OUT]], i32 %i)
define float @from_anywhere(ptr %in, ptr %out, i32 %i) {
  %v = call float @indexes(ptr byval(%Big) align 4 %in, ptr %out, i32 %i)
  ret float %v
}

; CHECK:       define internal float @[[FOR_CONSTANT]](ptr addrspace(4) %table,
; CHECK:       load float, ptr addrspace(4) %p
