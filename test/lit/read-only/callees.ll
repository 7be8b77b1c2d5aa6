; RUN: %opt %nvptx -passes=spacefold-read-only -S %s | FileCheck %s

; CHECK-LABEL: @only_input(
; CHECK-NEXT:  !invariant.load
define internal float @only_input(ptr addrspace(1) %in) nosync memory(read) {
  %v = load float, ptr addrspace(1) %in
  ret float %v
}

; CHECK-LABEL: @also_other_memory(
; CHECK-NOT:   !invariant.load
define internal float @also_other_memory(ptr addrspace(1) %in) nosync memory(read) {
  %v = load float, ptr addrspace(1) %in
  ret float %v
}

; CHECK-LABEL: @exported(
; CHECK-NOT:   !invariant.load
define float @exported(ptr addrspace(1) %in) nosync memory(read) {
  %v = load float, ptr addrspace(1) %in
  ret float %v
}

; The kernel may be launched in place.
; CHECK-LABEL: @after_a_write(
; CHECK-NOT:   !invariant.load
define internal float @after_a_write(ptr addrspace(1) %in) nosync memory(read) {
  %v = load float, ptr addrspace(1) %in
  ret float %v
}

; A read-only load could move below the store.
; CHECK-LABEL: @before_its_own_write(
; CHECK-NOT:   !invariant.load
define internal float @before_its_own_write(ptr addrspace(1) %in, ptr %out) nosync {
  %v = load float, ptr addrspace(1) %in
  store float 0.0, ptr %out
  ret float %v
}

; CHECK-LABEL: @k(
define ptx_kernel void @k(ptr noalias %out, ptr noalias readonly %input, ptr %other) {
  %in = addrspacecast ptr %input to ptr addrspace(1)
  %any = addrspacecast ptr %other to ptr addrspace(1)
  call float @only_input(ptr addrspace(1) %in)
  call float @also_other_memory(ptr addrspace(1) %in)
  call float @also_other_memory(ptr addrspace(1) %any)
  call float @exported(ptr addrspace(1) %in)
  call float @before_its_own_write(ptr addrspace(1) %in, ptr %out)
  call float @after_a_write(ptr addrspace(1) %in)
  ret void
}

; CHECK-LABEL: @column(
; CHECK:       %first = load ptr
; CHECK-NOT:   load ptr
; CHECK:       store i32 2, ptr %first
define ptx_kernel void @column(ptr noalias readonly %table, ptr %count) {
  %first = load ptr, ptr %table
  store i32 1, ptr %first
  atomicrmw add ptr %count, i32 1 monotonic
  %again = load ptr, ptr %table
  store i32 2, ptr %again
  ret void
}

; CHECK-LABEL: @waits_for_its_input(
; CHECK:       %again = load ptr
define ptx_kernel void @waits_for_its_input(ptr noalias readonly %table) {
  %first = load ptr, ptr %table
  store i32 1, ptr %first
  fence seq_cst
  %again = load ptr, ptr %table
  store i32 2, ptr %again
  ret void
}

; CHECK-LABEL: @not_restricted(
; CHECK:       %again = load ptr
define ptx_kernel void @not_restricted(ptr readonly %table) {
  %first = load ptr, ptr %table
  store ptr null, ptr %first
  %again = load ptr, ptr %table
  store i32 2, ptr %again
  ret void
}
