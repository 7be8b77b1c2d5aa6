; RUN: %opt %nvptx -passes='spacefold-relaxed-atomics<relaxed-atomics>' -S %s | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold-relaxed-atomics -S %s | FileCheck %s --check-prefix=OFF

; OFF-NOT: monotonic

; CHECK-LABEL: @_ZL12__iAtomicCASPiii(
; CHECK-NEXT:  syncscope("device") monotonic monotonic
define internal void @_ZL12__iAtomicCASPiii(ptr %at, i32 %old, i32 %new) {
  cmpxchg ptr %at, i32 %old, i32 %new seq_cst seq_cst
  ret void
}

; CHECK-LABEL: @_ZL4lockPi(
; CHECK-NEXT:  i32 1 seq_cst seq_cst
define internal void @_ZL4lockPi(ptr %at) {
  cmpxchg ptr %at, i32 0, i32 1 seq_cst seq_cst
  ret void
}
