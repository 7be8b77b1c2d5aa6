; Wherever -opt-bisect-limit stops, the IR is valid and each body assumes only what all its callers give it.

; DEFINE: %{run} = %opt %nvptx -passes=spacefold-propagate -S %s
; RUN: %{run} -opt-bisect-limit=1 2>&1 | FileCheck %s --check-prefix=NO-CLONE --implicit-check-not=.private
; NO-CLONE: NOT running pass (2) spacefold-propagate/ClonedFunction on set
; NO-CLONE: store i32 1, ptr %p

; RUN: %{run} -opt-bisect-limit=4 2>&1 | FileCheck %s --check-prefix=ONE-ACCESS
; ONE-ACCESS: BISECT: running pass (4) spacefold-propagate/NarrowedAccess
; ONE-ACCESS: NOT running pass (5) spacefold-propagate/NarrowedParameters
; ONE-ACCESS: define internal void @set(ptr %p)
; ONE-ACCESS: store i32 1, ptr addrspace

@tile = internal addrspace(3) global i32 undef

define internal void @set(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define ptx_kernel void @three_spaces(ptr %global) {
  %stack = alloca i32
  call void @set(ptr %global)
  call void @set(ptr %stack)
  call void @set(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}
