; A variable that was the old load, or one of its casts, is the new load.
; RUN: %opt -passes=debugify,spacefold-load-casts -S %s | FileCheck %s
; CHECK: %v = load float, ptr %p, align 4, !dbg
; CHECK-NEXT: #dbg_value(float %v,
; CHECK-NEXT: #dbg_value(float %v,
define float @f(ptr %p) {
  %v = load i32, ptr %p
  %a = bitcast i32 %v to float
  ret float %a
}
