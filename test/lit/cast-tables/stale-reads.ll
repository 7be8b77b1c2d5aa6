; What was true of reads from a constant is not true of reads from a stack object that the function has just filled.
; RUN: %opt %amdgpu -passes=spacefold-cast-tables -S %s | FileCheck %s
; RUN: %opt %amdgpu -passes=spacefold-cast-tables,dse -S %s | FileCheck %s

@a = internal addrspace(3) global i32 poison
@one = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
; With no stated alignment, LLVM gives a variable of this size 16.
@three = private addrspace(4) constant [3 x ptr] [ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr null, ptr null]

; A `tail` call reads none of its caller's stack.
; CHECK-LABEL: @copied(
; CHECK: store ptr addrspacecast
; CHECK-NEXT: {{^ *}}call void @llvm.memcpy
define void @copied(ptr %out) {
  tail call void @llvm.memcpy.p0.p4.i64(ptr %out, ptr addrspace(4) @one, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @invariant(
; CHECK: store ptr addrspacecast
; CHECK: load ptr, ptr addrspace(5) %one, align 8, !noundef !{{[0-9]+$}}
define ptr @invariant() {
  %p = load ptr, ptr addrspace(4) @one, !invariant.load !{}, !amdgpu.noclobber !{}, !noundef !{}, !tbaa !0
  ret ptr %p
}

; CHECK-LABEL: @aligned(
; CHECK: alloca [3 x ptr], align 16
define <2 x ptr> @aligned() {
  %pair = load <2 x ptr>, ptr addrspace(4) @three, align 16
  ret <2 x ptr> %pair
}

!0 = !{!1, !1, i64 0, i64 1}
!1 = !{!"never written", !{!"root"}, i64 0}
