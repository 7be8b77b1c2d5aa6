; RUN: %opt %nvptx -passes=spacefold-infer %s | llc %nvptx -mattr=+ptx80 \
; RUN:   | FileCheck %s -DARGUMENT=%if llvm21+ %{red.global%} %else %{red%}
; Before LLVM 21, the target does not say that a kernel's argument is global.

@tile = internal addrspace(3) global [64 x i64] poison

; CHECK-LABEL: .entry named(
; CHECK:       mbarrier.init.shared.b64
; CHECK:       ldmatrix.sync.aligned.m8n8.x1.shared.b16
; CHECK:       red.shared.add.u32
; CHECK:       [[ARGUMENT]].add.u32
; CHECK:       st.u64
; CHECK:       red.add.u32
define ptx_kernel void @named(ptr %out, i1 %c) {
  %near = addrspacecast ptr addrspace(3) @tile to ptr
  call void @llvm.nvvm.mbarrier.init(ptr %near, i32 1)
  %v = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p0(ptr %near)
  call void asm sideeffect "red.add.u32 [$0], $1;", "l,r,~{memory}"(ptr %near, i32 %v)
  call void asm sideeffect "red.add.u32 [$0], $1;", "l,r,~{memory}"(ptr %out, i32 %v)
  ; The address is also the value, which must stay generic.
  call void asm sideeffect "st.u64 [$0], $0;", "l,~{memory}"(ptr %near)
  %either = select i1 %c, ptr %near, ptr %out
  call void asm sideeffect "red.add.u32 [$0], $1;", "l,r,~{memory}"(ptr %either, i32 %v)
  ret void
}
