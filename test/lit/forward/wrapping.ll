; Each function leaves its object by a long step and comes back to the first byte, so the second store is the one to read.
; RUN: %opt %amdgpu -passes=spacefold-forward,instsimplify -S %s | FileCheck %s --implicit-check-not='ret i32 1'

define void @half_way_round(ptr addrspace(5) %p) {
  %q = getelementptr i8, ptr addrspace(5) %p, i32 -2147483648
  store i32 2, ptr addrspace(5) %q
  ret void
}

; CHECK-LABEL: @wraps_across_a_call(
define i32 @wraps_across_a_call() {
  %a = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %a
  %far = getelementptr i8, ptr addrspace(5) %a, i32 -2147483648
  call void @half_way_round(ptr addrspace(5) %far)
  %v = load i32, ptr addrspace(5) %a
  ret i32 %v
}

; CHECK-LABEL: @known_by_two_routes(
define i32 @known_by_two_routes() {
  %a = alloca i32, addrspace(5)
  %far = getelementptr i8, ptr addrspace(5) %a, i64 2147483648
  %back = getelementptr i8, ptr addrspace(5) %far, i64 -2147483648
  store i32 1, ptr addrspace(5) %back
  store i32 2, ptr addrspace(5) %a
  %v = load i32, ptr addrspace(5) %back
  ret i32 %v
}

; A step of zero is in bounds wherever it starts.
; CHECK-LABEL: @stands_still_outside(
define i32 @stands_still_outside() {
  %a = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %a to ptr
  store i32 1, ptr %flat
  %far = getelementptr i8, ptr %flat, i64 u0x4000000000000
  %same = getelementptr inbounds i8, ptr %far, i64 0
  %back = getelementptr i8, ptr %same, i64 -1125899906842624
  store i32 2, ptr %back
  %v = load i32, ptr %flat
  ret i32 %v
}
