; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s --implicit-check-not=.private
; A function that is off limits, or is only a view of another module's, keeps its accesses and its calls.

@tile = internal addrspace(3) global i32 poison

define void @helper(ptr %p) {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @unoptimised(
; CHECK-NEXT: store i32 2, ptr addrspacecast
; CHECK-NEXT: call void @helper(ptr addrspacecast
define amdgpu_kernel void @unoptimised() noinline optnone {
  store i32 2, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  call void @helper(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

; CHECK-LABEL: @defined_elsewhere(
; CHECK-NEXT: store i32 3, ptr addrspacecast
; CHECK-NEXT: call void @helper(ptr addrspacecast
define available_externally void @defined_elsewhere() {
  store i32 3, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  call void @helper(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}
