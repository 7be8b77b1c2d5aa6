; Must NOT load from each arm's space at a 64-bit index: it may be the distance to an object in the other space.
; CHECK-LABEL: @either(
; CHECK-NOT: load float, ptr addrspace
; CHECK: load float, ptr %
; CHECK-NOT: load float, ptr addrspace
target triple = "nvptx64-nvidia-cuda"
@tile = addrspace(3) global [64 x float] poison
define ptx_kernel void @either(ptr %row, i1 %near, i64 %distance) {
  %tile = addrspacecast ptr addrspace(3) @tile to ptr
  %chosen = select i1 %near, ptr %tile, ptr %row
  %at = getelementptr i8, ptr %chosen, i64 %distance
  %v = load float, ptr %at
  store float %v, ptr %row
  ret void
}
