; Copies whose removal needs the address of a kernel parameter.
; REQUIRES: llvm22+
; RUN: %opt %nvptx -passes='spacefold-copies,sroa' -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %nvptx %t.ll -o - | FileCheck %s --check-prefix=PTX --implicit-check-not=.local
; The back end crashes on a parameter that is compared and does not escape, as after inlining.
; RUN: %opt -passes=inline %t.ll | llc %nvptx -o /dev/null

%Row = type [32 x i32]

define internal i32 @pick(ptr %row, i32 %i) noinline {
  %p = getelementptr inbounds i32, ptr %row, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @handed_on(ptr byval([32 x i32]) align 4 "nvvm.grid_constant" %given,
; CHECK-NEXT:  call i32 @pick(ptr %given, i32 %i)
; PTX:         .entry handed_on(
define ptx_kernel void @handed_on(ptr byval(%Row) align 4 %given, ptr %out, i32 %i) {
  %copy = alloca %Row, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %given, i64 128, i1 false)
  %v = call i32 @pick(ptr %copy, i32 %i)
  store i32 %v, ptr %out
  ret void
}

; The back end would copy this parameter for its one store.
; CHECK-LABEL: @written_in_one_place(
; CHECK-NOT:   alloca
; CHECK:       %v = select i1 %{{.*}}, i32 %x,
define ptx_kernel void @written_in_one_place(ptr byval(%Row) align 4 %given, ptr %out, i32 %x, i32 %i) {
  store i32 %x, ptr %given
  %p = getelementptr inbounds i32, ptr %given, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

; CHECK-LABEL: @either_parameter(
; CHECK-SAME:  "nvvm.grid_constant" %first, {{.*}} "nvvm.grid_constant" %second,
; CHECK-NOT:   alloca
; CHECK:       getelementptr inbounds i32, ptr %either, i32 %i
define ptx_kernel void @either_parameter(ptr byval(%Row) align 4 %first, ptr byval(%Row) align 4 %second, ptr %out, i1 %c, i32 %i) {
  %copy = alloca %Row, align 4
  %either = select i1 %c, ptr %first, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %either, i64 128, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

define internal i1 @is_before(ptr %row, i32 %i, i32 %j) {
  %p = getelementptr i32, ptr %row, i32 %i
  %q = getelementptr i32, ptr %row, i32 %j
  %before = icmp ult ptr %p, %q
  ret i1 %before
}

; CHECK-LABEL: @compared_in_a_callee(
; CHECK-NEXT:  @llvm.fake.use(ptr %given)
; CHECK-NEXT:  call i1 @is_before(ptr %given,
define ptx_kernel void @compared_in_a_callee(ptr byval(%Row) align 4 %given, ptr %out, i32 %i, i32 %j) {
  %copy = alloca %Row, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %given, i64 128, i1 false)
  %before = call i1 @is_before(ptr %copy, i32 %i, i32 %j)
  store i1 %before, ptr %out
  ret void
}

define internal i32 @bounded(ptr byval(%Row) align 4 %row, i32 %i, i32 %j) {
  %p = getelementptr inbounds i32, ptr %row, i32 %i
  %v = load i32, ptr %p
  %before = call i1 @is_before(ptr %row, i32 %i, i32 %j)
  %result = select i1 %before, i32 %v, i32 0
  ret i32 %result
}

; CHECK-LABEL: @compared_in_a_byval_callee(
; CHECK-NEXT:  @llvm.fake.use(ptr %given)
; CHECK-NEXT:  [[GIVEN:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %given,
; CHECK-NEXT:  call i32 @bounded(ptr align 4 [[GIVEN]],
define ptx_kernel void @compared_in_a_byval_callee(ptr byval(%Row) align 4 %given, ptr %out, i32 %i, i32 %j) {
  %v = call i32 @bounded(ptr byval(%Row) align 4 %given, i32 %i, i32 %j)
  store i32 %v, ptr %out
  ret void
}
