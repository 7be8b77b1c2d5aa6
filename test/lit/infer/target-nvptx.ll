; What NVPTX's TargetTransformInfo assumes, proves and rewrites. It has done all this since LLVM 21.
; REQUIRES: llvm21+
; RUN: %opt %nvptx -passes=spacefold-infer -S %s | FileCheck %s --check-prefixes=CHECK,CONTRACT
; RUN: %opt %nvptx -passes='spacefold-infer<no-launch-contract>' -S %s | FileCheck %s --check-prefixes=CHECK,NO-CONTRACT

@tile = addrspace(3) global i32 poison

; CHECK-LABEL: @kernel(
; CONTRACT: store i32 1, ptr addrspace(1)
; NO-CONTRACT: store i32 1, ptr %out
; CHECK: store i32 2, ptr addrspace(5)
define ptx_kernel void @kernel(ptr %out) {
  %slot = alloca i32
  store i32 1, ptr %out
  store i32 2, ptr %slot
  ret void
}

; CHECK-LABEL: @device(
; CHECK: store i32 1, ptr %unknown
; CHECK: store i32 2, ptr addrspace(1)
; CHECK: ret i1 true
define i1 @device(ptr %unknown, ptr %assumed) {
  store i32 1, ptr %unknown
  %is = call i1 @llvm.nvvm.isspacep.global(ptr %assumed)
  call void @llvm.assume(i1 %is)
  store i32 2, ptr %assumed
  %shared = call i1 @llvm.nvvm.isspacep.shared(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret i1 %shared
}
