; RUN: %opt %nvptx -passes='spacefold-propagate<max-clones=1>' -S %s | FileCheck %s --implicit-check-not=@inner.private
; A body's calls have one callee each, which must serve all of that body's callers.

@tile = internal addrspace(3) global i32 undef

; There is room for a copy of @inner, but one body of @outer passes it both spaces.
; CHECK-LABEL: define internal void @inner(ptr %p)
; CHECK-NEXT: store i32 1, ptr %p
define internal void @inner(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define internal void @outer(ptr %p, ptr %q) {
  store i32 2, ptr %q
  call void @inner(ptr %p)
  ret void
}

define ptx_kernel void @three_combinations(ptr %global) {
  call void @outer(ptr %global, ptr %global)
  call void @outer(ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @outer(ptr %global, ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

; The exported name stays with the unknown callers, though it has no access of its own to tell its bodies apart.
; CHECK-LABEL: define void @exported(ptr %p)
; CHECK-NEXT: [[WORD:%.*]] = ptrtoint ptr %p to i64
; CHECK-NEXT: [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT: [[P:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK-NEXT: call void @leaf(ptr [[P]])
; CHECK-LABEL: define internal void @leaf(ptr %p)
; CHECK-NEXT: store i32 3, ptr %p
define void @exported(ptr %p) {
  call void @leaf(ptr %p)
  ret void
}

define internal void @leaf(ptr %p) {
  store i32 3, ptr %p
  ret void
}

define ptx_kernel void @calls_exported() {
  call void @exported(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}
