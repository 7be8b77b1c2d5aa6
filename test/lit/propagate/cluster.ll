; RUN: %opt %nvptx -passes=spacefold-propagate -S %s > %t.ll
; RUN: FileCheck %s -DPEER='ptr %if llvm21+ %{addrspace(7) %}%%' < %t.ll
; RUN: llc -mcpu=sm_90 -mattr=+ptx80 -filetype=null %t.ll
; A mapped address is in the cluster's space, which the back end has from LLVM 21 on.

@tile = internal addrspace(3) global i32 undef

; CHECK: store i32 1, [[PEER]]
define ptx_kernel void @to_peer() {
  %peer = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 1)
  store i32 1, ptr %peer
  ret void
}
