; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s -DOUTSIDE='ptr addrspace(1) %'
; RUN: %opt %nvptx -passes='spacefold-propagate<no-launch-contract>' -S %s | FileCheck %s -DOUTSIDE='ptr %'
; An address from outside the launch is global, in each kernel that lets no other out.

@tile = internal addrspace(3) global i32 undef
@view = addrspace(4) externally_initialized global ptr null
@format = private constant [3 x i8] c"%p\00"

; CHECK-LABEL: @sources(
; CHECK: store i32 1, [[OUTSIDE]]
; CHECK: store i32 2, [[OUTSIDE]]
; CHECK: store i32 3, [[OUTSIDE]]
; CHECK: store i32 4, [[OUTSIDE]]
; CHECK: store i32 5, [[OUTSIDE]]
; CHECK: store i32 6, ptr addrspace(1)
define ptx_kernel void @sources(ptr %argument, ptr byval(ptr) align 8 %parameter, i64 %handle) {
  store i32 1, ptr %argument
  %from.global = load ptr, ptr %argument
  store i32 2, ptr %from.global
  %from.parameter = load ptr, ptr %parameter
  store i32 3, ptr %from.parameter
  %from.constant = load ptr, ptr addrspace(4) @view
  store i32 4, ptr %from.constant
  %from.handle = inttoptr i64 %handle to ptr
  store i32 5, ptr %from.handle
  %from.heap = call ptr @malloc(i64 4)
  store i32 6, ptr %from.heap
  call void @free(ptr %from.heap)
  ret void
}

; Printing an address, a failed assertion and assembly that only uses an address give nothing away.
; CHECK-LABEL: @harmless(
; CHECK: store i32 7, [[OUTSIDE]]
define ptx_kernel void @harmless(ptr %table) {
  %arguments = alloca ptr
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %arguments
  call i32 @vprintf(ptr @format, ptr %arguments)
  call void @__assertfail(ptr @format, ptr @format, i32 1, ptr @format, i64 1)
  %offset = call i32 asm "{ .reg .u64 t; cvta.to.shared.u64 t, $1; cvt.u32.u64 $0, t; }", "=r,l"(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void asm sideeffect "cp.async.ca.shared.global [$0], [$1], 4;", "r,l"(i32 %offset, ptr %table)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

; The proof is made for each kernel, so a helper that they share gets two bodies.
; CHECK-LABEL: @leaky(
; CHECK: store i32 8, ptr %
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s --check-prefix=HELPER
; HELPER: define internal void @follow(
; HELPER-NOT: define
; HELPER: store i32 9, ptr %
; HELPER: @leaky(
; HELPER: call void @follow(
; HELPER: @clean(
; HELPER: call void @follow.private(
; HELPER: define internal void @follow.private(
; HELPER: store i32 9, ptr addrspace(1)
define internal void @follow(ptr %table) {
  %p = load ptr, ptr %table
  store i32 9, ptr %p
  ret void
}

define ptx_kernel void @leaky(ptr %table) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %table
  call void @follow(ptr %table)
  %p = load ptr, ptr %table
  store i32 8, ptr %p
  ret void
}

define ptx_kernel void @clean(ptr %table) {
  call void @follow(ptr %table)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @vprintf(ptr, ptr)
declare void @__assertfail(ptr, ptr, i32, ptr, i64)
