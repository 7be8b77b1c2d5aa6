; NVPTX gives each of two loads a predicate. AMDGPU would need a branch, and keeps the one generic load.
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; RUN: sed 's/ptx_kernel/amdgpu_kernel/' %s | %opt %amdgpu -passes=spacefold-propagate -S | not grep choice.first

@tile = internal addrspace(3) global [64 x float] poison

; CHECK-LABEL: @either(
; CHECK: br i1 %near, label %choice.first, label %choice.other
; CHECK: load float, ptr addrspace(3)
; CHECK: load float, ptr addrspace(1)
define internal float @either(ptr %first, ptr %second, i1 %near) noinline {
  %p = select i1 %near, ptr %first, ptr %second
  %v = load float, ptr %p
  ret float %v
}

; CHECK-LABEL: @kernel(
; CHECK-NOT: choice.first
define ptx_kernel void @kernel(ptr %data, i1 %near) {
  %tile = addrspacecast ptr addrspace(3) @tile to ptr
  %a = call float @either(ptr %tile, ptr %data, i1 %near)
  %p = select i1 %near, ptr %tile, ptr %data
  %b = load volatile float, ptr %p
  %sum = fadd float %a, %b
  store float %sum, ptr %data
  ret void
}

; An index of 64 bits may be the distance to an object in the other space.
; CHECK-LABEL: @indexed(
; CHECK: choice.first:
; CHECK: load float, ptr addrspace(3)
; CHECK: choice.other:
; CHECK: load float, ptr addrspace(1)
; CHECK: %far = load float, ptr %
define ptx_kernel void @indexed(ptr %data, i1 %near, i32 %index, i64 %distance) {
  %tile = addrspacecast ptr addrspace(3) @tile to ptr
  %p = select i1 %near, ptr %tile, ptr %data
  %wide = sext i32 %index to i64
  %p.at = getelementptr float, ptr %p, i64 %wide
  %v = load float, ptr %p.at
  %q = select i1 %near, ptr %tile, ptr %data
  %q.at = getelementptr i8, ptr %q, i64 %distance
  %far = load float, ptr %q.at
  %sum = fadd float %v, %far
  store float %sum, ptr %data
  ret void
}
