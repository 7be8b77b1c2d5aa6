; RUN: %opt -passes=spacefold-copies -S %s | FileCheck %s

@names = constant [24 x i8] zeroinitializer
@head = external constant [12 x i8]
@tail = external addrspace(1) constant [12 x i8]
@far = addrspace(1) constant [24 x i8] zeroinitializer
@loose = external constant [6 x i32], align 1
@ours = internal constant [6 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6], align 1

declare i8 @look(ptr nocapture readonly)
declare i8 @keep(ptr readonly)

; The cast leads back to the source's own space, so it goes.
; CHECK-LABEL: @cast_to_the_source_space(
; CHECK-NEXT:  call i8 @look(ptr @names)
define i8 @cast_to_the_source_space() {
  %copy = alloca [24 x i8], addrspace(1)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %copy, ptr @names, i64 24, i1 false)
  %p = addrspacecast ptr addrspace(1) %copy to ptr
  %v = call i8 @look(ptr %p)
  ret i8 %v
}

; CHECK-LABEL: @halves_from_two_sources(
; CHECK-NEXT:  alloca
; CHECK:       call i8 @look(ptr %p)
define i8 @halves_from_two_sources() {
  %copy = alloca [24 x i8], addrspace(1)
  %rest = getelementptr inbounds i8, ptr addrspace(1) %copy, i32 12
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %copy, ptr @head, i64 12, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %rest, ptr addrspace(1) @tail, i64 12, i1 false)
  %p = addrspacecast ptr addrspace(1) %copy to ptr
  %v = call i8 @look(ptr %p)
  ret i8 %v
}

; CHECK-LABEL: @captured(
; CHECK-NEXT:  alloca
define i8 @captured() {
  %copy = alloca [24 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @names, i64 24, i1 false)
  %v = call i8 @keep(ptr %copy)
  ret i8 %v
}

; CHECK-LABEL: @select_within(
; CHECK-NOT:   alloca
; CHECK:       select i1 %c, ptr addrspace(1) @far, ptr addrspace(1) %third
define i8 @select_within(i1 %c) {
  %copy = alloca [24 x i8]
  call void @llvm.memcpy.p0.p1.i64(ptr %copy, ptr addrspace(1) @far, i64 24, i1 false)
  %third = getelementptr inbounds i8, ptr %copy, i64 3
  %p = select i1 %c, ptr %copy, ptr %third
  %v = load i8, ptr %p
  ret i8 %v
}

; CHECK-LABEL: @lent(
; CHECK-NEXT:  %p = getelementptr inbounds float, ptr %given, i64 %i
; CHECK-NEXT:  load float, ptr %p, align 4{{$}}
define float @lent(ptr noalias readonly %given, i64 %i) {
  %copy = alloca [6 x float], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %given, i64 24, i1 false)
  %p = getelementptr inbounds float, ptr %copy, i64 %i
  %v = load float, ptr %p, align 4, !tbaa !0
  ret float %v
}

; The store may change the source.
; CHECK-LABEL: @readonly_but_aliased(
; CHECK-NEXT:  alloca
define float @readonly_but_aliased(ptr readonly %given, ptr %out, i64 %i) {
  %copy = alloca [6 x float], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %given, i64 24, i1 false)
  store float 0.0, ptr %out
  %p = getelementptr inbounds float, ptr %copy, i64 %i
  %v = load float, ptr %p
  ret float %v
}

; The caller's bytes may be poison, and the first read sees only undef.
; CHECK-LABEL: @early_read_of_unknown_bytes(
; CHECK-NEXT:  alloca
define i8 @early_read_of_unknown_bytes(ptr noalias readonly dereferenceable(24) %given) {
  %copy = alloca [24 x i8]
  %v = load i8, ptr %copy
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %given, i64 24, i1 false)
  ret i8 %v
}

; CHECK-LABEL: @early_read_of_known_bytes(
; CHECK-NEXT:  load i8, ptr @names
define i8 @early_read_of_known_bytes() {
  %copy = alloca [24 x i8]
  %v = load i8, ptr %copy
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @names, i64 24, i1 false)
  ret i8 %v
}

; CHECK-LABEL: @source_is_smaller(
; CHECK-NEXT:  alloca
define void @source_is_smaller(ptr %out) {
  %copy = alloca [24 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @head, i64 12, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %copy, i64 24, i1 false)
  ret void
}

; Only the copied part is read, but offsets may now leave the source.
; CHECK-LABEL: @only_the_copied_part_is_read(
; CHECK:       %p = getelementptr i8, ptr @head, i64 %low
define i8 @only_the_copied_part_is_read(i64 %i) {
  %copy = alloca [24 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @head, i64 12, i1 false)
  %low = and i64 %i, 7
  %p = getelementptr inbounds i8, ptr %copy, i64 %low
  %v = load i8, ptr %p
  ret i8 %v
}

; CHECK-LABEL: @too_little_alignment(
; CHECK-NEXT:  alloca
define i32 @too_little_alignment(i64 %i) {
  %copy = alloca [6 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr @loose, i64 24, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i64 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

; RUN: %opt -passes=spacefold-copies -S %s | FileCheck %s --check-prefix=RAISED
; RAISED: @ours = {{.*}}, align 4
; CHECK-LABEL: @alignment_is_raised(
; CHECK-NEXT:  getelementptr inbounds i32, ptr @ours
define i32 @alignment_is_raised(i64 %i) {
  %copy = alloca [6 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr @ours, i64 24, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i64 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

!0 = !{!1, !1, i64 0}
!1 = !{!"float", !2, i64 0}
!2 = !{!"root"}
