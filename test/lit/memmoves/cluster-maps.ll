; With its own rank, a block maps its own tile, so the load must not take the earlier store's value.
; RUN: %opt %nvptx -O3 -S %s | FileCheck %s

; CHECK: %v = load i32
; CHECK: store i32 %v
@tile = internal addrspace(3) global i32 poison

define ptx_kernel void @k(ptr %out, i32 %rank) {
  %own = addrspacecast ptr addrspace(3) @tile to ptr
  %peer = call ptr @llvm.nvvm.mapa(ptr %own, i32 %rank)
  store i32 1, ptr %own
  store i32 2, ptr %peer
  %v = load i32, ptr %own
  store i32 %v, ptr %out
  ret void
}
