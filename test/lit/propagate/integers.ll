; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s
; An address stays in its space while only its low bits change, and while an integer only carries it.

@pool = external addrspace(3) global [0 x i8], align 4

; CHECK-LABEL: @aligned_up(
; CHECK: store i32 1, ptr addrspace(3)
define void @aligned_up() {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @pool to ptr) to i64
  %past = add i64 %bits, 63
  %aligned = and i64 %past, -64
  %p = inttoptr i64 %aligned to ptr
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @swizzled(
; CHECK: store i32 2, ptr addrspace(3)
define void @swizzled(i64 %i) {
  %element = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @pool to ptr), i64 %i
  %bits = ptrtoint ptr %element to i64
  %row = lshr i64 %bits, 3
  %bank = and i64 %row, 112
  %swizzled = xor i64 %bits, %bank
  %p = inttoptr i64 %swizzled to ptr
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @use_handle(
; CHECK: store i32 3, ptr addrspace(3)
define internal void @use_handle(i64 %handle) {
  %p = inttoptr i64 %handle to ptr
  store i32 3, ptr %p
  ret void
}

define void @passes_handle() {
  call void @use_handle(i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @pool to ptr) to i64))
  ret void
}
