; RUN: %opt %nvptx -passes=spacefold-propagate -pass-remarks-missed=spacefold -disable-output %s 2>&1 | FileCheck %s
; The instruction that leaks is itself replaced, by inline PTX, before the remark is made.
; CHECK: access stays generic: a parameter address is stored to global memory{{.*}} in k

define ptx_kernel i32 @k(ptr byval([8 x i32]) align 4 %block, ptr %cell) {
  %bits = ptrtoint ptr %block to i64
  %old = call i64 @llvm.nvvm.atomic.exch.gen.i.cta.i64.p0(ptr %cell, i64 %bits)
  %p = load ptr, ptr %cell
  %v = load i32, ptr %p
  ret i32 %v
}
