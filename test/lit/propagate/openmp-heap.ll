; In an OpenMP module, openmp-opt may yet move a block of the heap to the stack.
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s --check-prefix=OPENMP
; RUN: sed '/^!/d' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s --check-prefix=PLAIN

declare ptr @malloc(i64)

; OPENMP: store i32 1, ptr %block
; OPENMP: store i32 2, ptr addrspace(1)
; PLAIN: store i32 1, ptr addrspace(1)
define ptx_kernel void @kernel(ptr %table) {
  %block = call ptr @malloc(i64 4)
  store i32 1, ptr %block
  %row = load ptr, ptr %table
  store i32 2, ptr %row
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"openmp", i32 51}
