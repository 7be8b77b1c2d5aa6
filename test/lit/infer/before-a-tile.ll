; Cast back from 32 bits, the place before the first shared array would be another generic address than stock LLVM passes.
; RUN: %opt %amdgpu -passes=spacefold-infer -S %s | FileCheck %s

@tile = internal addrspace(3) global [64 x i32] poison

declare void @use(ptr)

; CHECK: [[BEFORE:%.*]] = getelementptr inbounds i32, ptr addrspacecast
; CHECK: store i32 0, ptr addrspace(3)
; CHECK: call void @use(ptr [[BEFORE]])
define amdgpu_kernel void @kernel(i64 %row, i64 %i) {
  %before = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %row
  %entry = getelementptr inbounds i32, ptr %before, i64 %i
  store i32 0, ptr %entry
  call void @use(ptr %before)
  ret void
}
