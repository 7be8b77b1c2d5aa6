; A call loses its `tail` mark only where that frees the callee from saving registers.
; RUN: %opt %amdgpu -passes=spacefold-kernel-calls -S %s | FileCheck %s
; RUN: %opt %amdgpu -passes=spacefold-kernel-calls -pass-remarks=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK
; RUN: %opt %nvptx -passes=spacefold-kernel-calls -S %s | FileCheck %s --check-prefix=NVPTX

; REMARK-COUNT-2: only kernels call this, so it need save no registers
; REMARK-NOT: remark
; NVPTX: tail call void @private()

@table = addrspace(1) global ptr @listed

define internal void @private() norecurse { ret void }
define internal void @partly_marked() norecurse { ret void }
define internal void @unmarked() norecurse { ret void }
define void @exported() norecurse { ret void }
define internal void @may_recurse() { ret void }
define internal void @listed() norecurse { ret void }
define internal void @shared_with_helper() norecurse { ret void }
define internal void @shared_with_opted_out() norecurse { ret void }
define internal void @opted_out() norecurse "spacefold-off" { ret void }

; CHECK-LABEL: @first(
; CHECK-NEXT: {{^}}  call void @private()
; CHECK-NEXT: {{^}}  call void @partly_marked()
; CHECK-NEXT: notail call void @unmarked()
; CHECK-NEXT: tail call void @exported()
; CHECK-NEXT: tail call void @may_recurse()
; CHECK-NEXT: tail call void @listed()
; CHECK-NEXT: tail call void @shared_with_helper()
; CHECK-NEXT: tail call void @shared_with_opted_out()
; CHECK-NEXT: tail call void @opted_out()
define amdgpu_kernel void @first() {
  tail call void @private()
  tail call void @partly_marked()
  notail call void @unmarked()
  tail call void @exported()
  tail call void @may_recurse()
  tail call void @listed()
  tail call void @shared_with_helper()
  tail call void @shared_with_opted_out()
  tail call void @opted_out()
  ret void
}

; CHECK-LABEL: @second(
; CHECK-NEXT: {{^}}  call void @private()
; CHECK-NEXT: notail call void @partly_marked()
define amdgpu_kernel void @second() {
  tail call void @private()
  notail call void @partly_marked()
  ret void
}

; This one is a real tail call.
; CHECK-LABEL: @helper(
; CHECK-NEXT: tail call void @shared_with_helper()
define void @helper() {
  tail call void @shared_with_helper()
  ret void
}

; CHECK-LABEL: @untouched(
; CHECK-NEXT: tail call void @shared_with_opted_out()
define amdgpu_kernel void @untouched() "spacefold-off" {
  tail call void @shared_with_opted_out()
  ret void
}
