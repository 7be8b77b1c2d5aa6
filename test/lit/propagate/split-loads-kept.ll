; Each kernel after the first differs from it in the one thing that keeps its load from being split.
; RUN: %opt -passes=spacefold-propagate -S %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @split(
; CHECK:       phi i32
define ptx_kernel void @split(ptr readonly byval([2 x i32]) align 4 %border, ptr %in, ptr %out, i1 %inside) {
  store i32 0, ptr %out
  %field = getelementptr i8, ptr %border, i64 4
  %from = select i1 %inside, ptr %in, ptr %field
  %value = load i32, ptr %from
  store i32 %value, ptr %out
  ret void
}

; Launched in place, a read-only load would miss the store.
; CHECK-LABEL: @restricted(
; CHECK:       %value = load i32, ptr %from
define ptx_kernel void @restricted(ptr readonly byval([2 x i32]) align 4 %border, ptr noalias readonly %in, ptr %out, i1 %inside) {
  store i32 0, ptr %out
  %field = getelementptr i8, ptr %border, i64 4
  %from = select i1 %inside, ptr %in, ptr %field
  %value = load i32, ptr %from
  store i32 %value, ptr %out
  ret void
}

; CHECK-LABEL: @past_the_parameter(
; CHECK:       %value = load i32, ptr %from
define ptx_kernel void @past_the_parameter(ptr readonly byval([2 x i32]) align 4 %border, ptr %in, ptr %out, i1 %inside) {
  store i32 0, ptr %out
  %field = getelementptr i8, ptr %border, i64 8
  %from = select i1 %inside, ptr %in, ptr %field
  %value = load i32, ptr %from
  store i32 %value, ptr %out
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK:       %value = load volatile i32, ptr %from
define ptx_kernel void @volatile(ptr readonly byval([2 x i32]) align 4 %border, ptr %in, ptr %out, i1 %inside) {
  store i32 0, ptr %out
  %field = getelementptr i8, ptr %border, i64 4
  %from = select i1 %inside, ptr %in, ptr %field
  %value = load volatile i32, ptr %from
  store i32 %value, ptr %out
  ret void
}
