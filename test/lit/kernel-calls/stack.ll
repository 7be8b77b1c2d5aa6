; At -O3 the helper stops saving v40, and the kernel then keeps its own value out of that register.
; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O3 %s | llc -mcpu=gfx1100 | FileCheck %s --check-prefix=STOCK
; RUN: %opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O3 %s | llc -mcpu=gfx1100 -verify-machineinstrs | FileCheck %s

; STOCK-LABEL: {{^}}kernel:
; STOCK: .amdhsa_private_segment_fixed_size {{[1-9]}}

; CHECK-LABEL: {{^}}helper:
; CHECK-NOT: scratch_
; CHECK: s_setpc_b64
define internal void @helper() noinline {
  call void asm sideeffect "v_mov_b32 v40, 0", "~{v40}"() nocallback
  ret void
}

; CHECK-LABEL: {{^}}kernel:
; CHECK: ; made in [[KEPT:v(4[1-9]|[0-3]?[0-9])]]{{$}}
; CHECK: s_swappc_b64
; CHECK: ; used in [[KEPT]]{{$}}
; CHECK: .amdhsa_private_segment_fixed_size 0
define amdgpu_kernel void @kernel() norecurse {
  %kept = call i32 asm sideeffect "; made in $0", "=v"()
  call void @helper()
  call void asm sideeffect "; used in $0", "v"(i32 %kept)
  ret void
}
