; RUN: %opt %nvptx -passes='spacefold-copies,sroa' -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %nvptx %t.ll -o - | FileCheck %s --check-prefix=PTX
; RUN: %opt -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 -passes=spacefold-copies -S %s | FileCheck %s --check-prefix=OLD

%Row = type [32 x i32]

; CHECK-LABEL: @indexed(
; CHECK-NEXT:  getelementptr inbounds i32, ptr %given, i32 %i
; OLD-LABEL:   @indexed(
; OLD-NEXT:    getelementptr inbounds i32, ptr %given, i32 %i
; PTX-LABEL:   .entry indexed(
; PTX-NOT:     .local
define ptx_kernel void @indexed(ptr byval(%Row) align 4 %given, ptr %out, i32 %i) {
  %copy = alloca %Row, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %given, i64 128, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

define internal i32 @pick(ptr %row, i32 %i) noinline {
  %p = getelementptr inbounds i32, ptr %row, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; This GPU cannot take the address of a parameter.
; OLD-LABEL:   @handed_on(
; OLD-NEXT:    alloca
; PTX-LABEL:   .entry handed_on(
define ptx_kernel void @handed_on(ptr byval(%Row) align 4 %given, ptr %out, i32 %i) {
  %copy = alloca %Row, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %given, i64 128, i1 false)
  %v = call i32 @pick(ptr %copy, i32 %i)
  store i32 %v, ptr %out
  ret void
}

; A callee cannot use the parameter space.
; CHECK-LABEL: @from_the_parameter_space(
; CHECK-NEXT:  %copy = alloca
define ptx_kernel void @from_the_parameter_space(ptr byval(%Row) align 4 "nvvm.grid_constant" %given, ptr %out, i32 %i) {
  %copy = alloca %Row, align 4
  %narrow = addrspacecast ptr %given to ptr addrspace(101)
  call void @llvm.memcpy.p0.p101.i64(ptr align 4 %copy, ptr addrspace(101) align 4 %narrow, i64 128, i1 false)
  %v = call i32 @pick(ptr %copy, i32 %i)
  store i32 %v, ptr %out
  ret void
}

; CHECK-LABEL: @written_after_the_copy(ptr byval([32 x i32]) align 4 %given,
; CHECK-NEXT:  %copy = alloca
; PTX-LABEL:   .entry written_after_the_copy(
define ptx_kernel void @written_after_the_copy(ptr byval(%Row) align 4 %given, ptr %out, i32 %i) {
  %copy = alloca %Row, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %given, i64 128, i1 false)
  %q = getelementptr inbounds i32, ptr %given, i32 %i
  store i32 0, ptr %q
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
