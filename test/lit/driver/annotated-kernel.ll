; Before LLVM 21 an annotation marks an NVPTX kernel, whose pointer arguments are global.
; RUN: %opt %nvptx -passes=spacefold -S %s | FileCheck %s

; CHECK-LABEL: @kernel(
; CHECK: store i32 1, ptr addrspace(1)
define void @kernel(ptr %out) {
  store i32 1, ptr %out
  ret void
}

; CHECK-LABEL: @device(
; CHECK: store i32 1, ptr %out
define void @device(ptr %out) {
  store i32 1, ptr %out
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @kernel, !"kernel", i32 1}
