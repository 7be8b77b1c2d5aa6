; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; RUN: %opt %nvptx -passes='spacefold-propagate<max-targets=0>' -S %s | FileCheck %s
; RUN: sed 's/addrspacecast (.* to ptr)/null/' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s --check-prefix=TWIN
; An initialiser puts a shared address in memory before any kernel runs.

@tile = internal addrspace(3) global ptr undef
@fixed = addrspace(4) constant [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @tile to ptr)]
@settable = addrspace(4) externally_initialized global ptr addrspacecast (ptr addrspace(3) @tile to ptr)

; CHECK-LABEL: @reads(
; CHECK: store i32 1, ptr %
; CHECK: store i32 2, ptr %
; CHECK: store i32 3, ptr %
; TWIN-LABEL: @reads(
; TWIN: store i32 1, ptr addrspace(1)
; TWIN: store i32 2, ptr addrspace(1)
; TWIN: store i32 3, ptr addrspace(1)
define ptx_kernel void @reads(ptr %global) {
  %one = load ptr, ptr addrspace(4) @fixed
  store i32 1, ptr %one
  %two = load ptr, ptr addrspace(4) @settable
  store i32 2, ptr %two
  %three = load ptr, ptr %global
  store i32 3, ptr %three
  ret void
}

; CHECK-LABEL: @overwrites(
; CHECK: store i32 4, ptr %
; TWIN-LABEL: @overwrites(
; TWIN: store i32 4, ptr addrspace(5)
define ptx_kernel void @overwrites(ptr %global) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @tile
  %cell = load ptr, ptr addrspace(4) @fixed
  store ptr %global, ptr %cell
  fence seq_cst
  %p = load ptr, ptr addrspace(3) @tile
  store i32 4, ptr %p
  ret void
}
