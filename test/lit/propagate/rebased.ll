; `p + (new - old)` is undefined, but common. It is an address in `new`, whatever `p` is based on.
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; RUN: sed s/ptx_kernel/amdgpu_kernel/ %s | %opt %amdgpu -passes=spacefold-propagate -S | FileCheck %s

@tile = internal addrspace(3) global [64 x i32] undef
@slot = internal addrspace(3) global ptr undef

; CHECK-LABEL: @into_shared(
; CHECK: store i32 7, ptr %
define ptx_kernel void @into_shared(ptr %global) {
  %inner = load ptr, ptr %global
  %old = ptrtoint ptr %global to i64
  %distance = sub i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64), %old
  %p = getelementptr inbounds i8, ptr %inner, i64 %distance
  store i32 7, ptr %p
  ret void
}

; CHECK-LABEL: @out_of_shared(
; CHECK: store i32 7, ptr %
define ptx_kernel void @out_of_shared(ptr %global) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @slot
  %inner = load ptr, ptr addrspace(3) @slot
  %new = ptrtoint ptr %global to i64
  %distance = sub i64 %new, ptrtoint (ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64)
  %p = getelementptr inbounds i8, ptr %inner, i64 %distance
  store i32 7, ptr %p
  ret void
}

; CHECK-LABEL: @within_global(
; CHECK: store i32 7, ptr addrspace(1)
define ptx_kernel void @within_global(ptr %global, ptr %other) {
  %inner = load ptr, ptr %global
  %old = ptrtoint ptr %global to i64
  %new = ptrtoint ptr %other to i64
  %distance = sub i64 %new, %old
  %p = getelementptr inbounds i8, ptr %inner, i64 %distance
  store i32 7, ptr %p
  ret void
}

; The distance between two places in one object is a plain index.
; CHECK-LABEL: @index_in_shared(
; CHECK: store i32 7, ptr addrspace(1)
define ptx_kernel void @index_in_shared(ptr %global, i64 %i) {
  %inner = load ptr, ptr %global
  %found = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %end = ptrtoint ptr %found to i64
  %index = sub i64 %end, ptrtoint (ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64)
  %p = getelementptr inbounds i8, ptr %inner, i64 %index
  store i32 7, ptr %p
  ret void
}

; CHECK-LABEL: @padding(
; CHECK: store i32 7, ptr addrspace(3)
define ptx_kernel void @padding() {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @slot
  %inner = load ptr, ptr addrspace(3) @slot
  %address = ptrtoint ptr %inner to i64
  %negated = sub i64 0, %address
  %padding = and i64 %negated, 15
  %p = getelementptr inbounds i8, ptr %inner, i64 %padding
  store i32 7, ptr %p
  ret void
}
