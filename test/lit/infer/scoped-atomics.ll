; A scoped atomic names its space and keeps its scope.
; RUN: %opt %nvptx -passes=spacefold-infer %s | llc -mcpu=sm_90 -mattr=+ptx80 | FileCheck %s

; CHECK-LABEL: block_on_shared(
; CHECK: atom.{{(relaxed.cta.)?}}shared.add.u32
; CHECK: atom.cta.shared.cas.b32
; CHECK: atom.cta.shared.add.f32
define void @block_on_shared(ptr addrspace(3) %s) {
  %p = addrspacecast ptr addrspace(3) %s to ptr
  %a = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %p, i32 1)
  %b = call i32 @llvm.nvvm.atomic.cas.gen.i.cta.i32.p0(ptr %p, i32 %a, i32 2)
  %c = call float @llvm.nvvm.atomic.add.gen.f.cta.f32.p0(ptr %p, float 1.0)
  ret void
}

; CHECK-LABEL: on_global(
; CHECK: atom.sys.global.max.s64
; CHECK: atom.cta.global.exch.b32
define void @on_global(ptr addrspace(1) %g) {
  %p = addrspacecast ptr addrspace(1) %g to ptr
  %a = call i64 @llvm.nvvm.atomic.max.gen.i.sys.i64.p0(ptr %p, i64 1)
  %b = call i32 @llvm.nvvm.atomic.exch.gen.i.cta.i32.p0(ptr %p, i32 1)
  ret void
}

; CHECK-LABEL: on_stack(
; CHECK: atom.cta.add.{{[su]}}32
define void @on_stack(ptr addrspace(5) %l) {
  %p = addrspacecast ptr addrspace(5) %l to ptr
  %a = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %p, i32 1)
  ret void
}
