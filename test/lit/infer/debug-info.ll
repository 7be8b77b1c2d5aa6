; A copy keeps its location. A variable follows it only where the narrow pointer has the same bits.
; RUN: %opt %amdgpu -passes=debugify,spacefold-infer -S %s | FileCheck %s

; CHECK-LABEL: @global(
; CHECK: %p = getelementptr i32, ptr addrspace(1) %g, i32 %i, !dbg
; CHECK-NEXT: #dbg_value(ptr addrspace(1) %p,
define void @global(ptr addrspace(1) %g, i32 %i) {
  %generic = addrspacecast ptr addrspace(1) %g to ptr
  %p = getelementptr i32, ptr %generic, i32 %i
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @shared(
; CHECK: %p = getelementptr i32, ptr addrspace(3) %s, i32 %i, !dbg
; CHECK-NOT: #dbg_value(ptr addrspace(3)
define void @shared(ptr addrspace(3) %s, i32 %i) {
  %generic = addrspacecast ptr addrspace(3) %s to ptr
  %p = getelementptr i32, ptr %generic, i32 %i
  store i32 1, ptr %p
  ret void
}
