; RUN: %opt %amdgpu -passes=spacefold-unsink -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: opt -O3 -S %t.ll | FileCheck %s --check-prefix=AGAIN
; RUN: llc %amdgpu %t.ll -o /dev/null
; RUN: %opt %nvptx -passes=spacefold-unsink %s | llc %nvptx -o /dev/null

; AGAIN: asm sideeffect

; It moves to the first block that is not in a loop of its own.
; CHECK-LABEL: @after_the_loop(
; CHECK:      between:
; CHECK-NEXT: %ab = add
; CHECK-NEXT: %low = trunc
; CHECK-NEXT: bitcast <8 x i8> %low to i64
; CHECK-NEXT: call void asm sideeffect "", "v"(i64
define <8 x i8> @after_the_loop(ptr %p, i1 %c) {
entry:
  br label %first
first:
  %a = load volatile <8 x i64>, ptr %p
  %b = load volatile <8 x i64>, ptr %p
  br i1 %c, label %first, label %between
between:
  br label %second
second:
  %other = load volatile <16 x i64>, ptr %p
  store volatile <16 x i64> %other, ptr %p
  br i1 %c, label %second, label %last
last:
  %ab = add <8 x i64> %a, %b
  %low = trunc <8 x i64> %ab to <8 x i8>
  ret <8 x i8> %low
}

; A division may trap, on a path that never made it.
; CHECK-LABEL: @division(
; CHECK:      last:
; CHECK-NEXT: %ab = udiv
define <8 x i8> @division(ptr %p, i1 %c) {
entry:
  %a = load volatile <8 x i64>, ptr %p
  %b = load volatile <8 x i64>, ptr %p
  br label %second
second:
  %other = load volatile <16 x i64>, ptr %p
  store volatile <16 x i64> %other, ptr %p
  br i1 %c, label %second, label %last
last:
  %ab = udiv <8 x i64> %a, %b
  %low = trunc <8 x i64> %ab to <8 x i8>
  ret <8 x i8> %low
}
