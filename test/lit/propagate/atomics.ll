; RUN: %opt %nvptx -passes=spacefold-propagate %s | llc -mcpu=sm_90 -mattr=+ptx80 | FileCheck %s
; A scoped atomic whose space only the whole module shows names it, and keeps its scope.

@bins = internal addrspace(3) global [8 x i32] undef

; CHECK: .func count(
; CHECK: atom.{{(relaxed.cta.)?}}shared.add.u32
; CHECK: atom.sys.global.add.u32
; CHECK: atom.cta.global.cas.b32
; CHECK: atom.cta.add.{{[su]}}32
define internal void @count(ptr %shared, ptr %table, ptr %stack) {
  %a = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %shared, i32 1)
  %global = load ptr, ptr %table
  %b = call i32 @llvm.nvvm.atomic.add.gen.i.sys.i32.p0(ptr %global, i32 %a)
  %c = call i32 @llvm.nvvm.atomic.cas.gen.i.cta.i32.p0(ptr %global, i32 %b, i32 0)
  %d = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %stack, i32 %c)
  ret void
}

define ptx_kernel void @kernel(ptr %table) {
  %stack = alloca i32
  call void @count(ptr addrspacecast (ptr addrspace(3) @bins to ptr), ptr %table, ptr %stack)
  ret void
}
