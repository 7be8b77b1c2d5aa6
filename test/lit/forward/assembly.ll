; Assembly can write a variable by its name, and shared memory by a raw offset.
; DEFINE: %{run} = %opt %nvptx -passes=spacefold-forward -S
; RUN: sed 's/TEXT/mov.u32 $0, 0;/' %s | %{run} | FileCheck %s --check-prefixes=FIRST-FOLDS,SECOND-FOLDS
; RUN: sed 's/TEXT/mov.u32 $0, first;/' %s | %{run} | FileCheck %s --check-prefixes=FIRST-STAYS,SECOND-FOLDS
; RUN: sed 's/TEXT/atom.shared.exch.b32 $0, [0], 7;/' %s | %{run} | FileCheck %s --check-prefixes=FIRST-STAYS,SECOND-STAYS

@first = internal addrspace(3) global i32 undef
@second = internal addrspace(3) global i32 undef

; FIRST-FOLDS: store volatile i32 1,
; FIRST-STAYS: store volatile i32 %a,
; SECOND-FOLDS: store volatile i32 2,
; SECOND-STAYS: store volatile i32 %b,
define ptx_kernel void @kernel(ptr %out) {
  store i32 1, ptr addrspace(3) @first
  store i32 2, ptr addrspace(3) @second
  %result = call i32 asm sideeffect "TEXT", "=r,~{memory}"()
  %a = load i32, ptr addrspace(3) @first
  %b = load i32, ptr addrspace(3) @second
  store volatile i32 %a, ptr %out
  store volatile i32 %b, ptr %out
  ret void
}
