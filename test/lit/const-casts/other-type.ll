; Reading a variable as another type does not hide its space, at its start or further in.
; RUN: %opt %nvptx -passes=spacefold-const-casts,spacefold-infer -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc -mcpu=sm_90 < %t.ll | FileCheck %s --check-prefix=PTX --implicit-check-not=cvta

@weights = internal addrspace(3) global [2 x float] poison

; CHECK: load i32, ptr addrspace(3) @weights
; CHECK: load i32, ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @weights, i{{32|64}} 4)
; PTX: ld.shared.{{[bu]}}32 %r{{[0-9]+}}, [weights]
; PTX: ld.shared.{{[bu]}}32 %r{{[0-9]+}}, [weights+4]
define i32 @differing_bits() {
  %first = load i32, ptr addrspacecast (ptr addrspace(3) @weights to ptr)
  %second = load i32, ptr getelementptr (float, ptr addrspacecast (ptr addrspace(3) @weights to ptr), i64 1)
  %bits = xor i32 %first, %second
  ret i32 %bits
}
