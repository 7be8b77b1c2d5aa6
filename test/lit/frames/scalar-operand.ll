; Assembly that needs an object's address in a scalar register keeps the object in its frame.
; RUN: %opt %amdgpu -passes=spacefold-frames -S %s | not grep noalias
; RUN: sed 's/"s"/"v"/' %s | %opt %amdgpu -passes=spacefold-frames -S | grep 'ptr addrspace(5) noalias'

target datalayout = "e-p5:32:32-A5"

declare void @llvm.lifetime.start.p5(i64, ptr addrspace(5))
declare void @llvm.lifetime.end.p5(i64, ptr addrspace(5))

define internal void @helper() noinline {
  %array = alloca [64 x i32], addrspace(5)
  call void asm sideeffect "; use $0", "s"(ptr addrspace(5) %array)
  ret void
}

define amdgpu_kernel void @kernel() {
  %own = alloca [64 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(i64 256, ptr addrspace(5) %own)
  store volatile i32 0, ptr addrspace(5) %own
  call void @llvm.lifetime.end.p5(i64 256, ptr addrspace(5) %own)
  call void @helper()
  ret void
}
