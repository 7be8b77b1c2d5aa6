; On gfx1250 the cast of a stack address differs by lane, so it must stay an instruction.
; REQUIRES: llvm22+
; RUN: %opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -passes=spacefold-window-casts %s -S -o %t.ll
; RUN: grep ptrtoint %t.ll
; RUN: llc -mcpu=gfx1250 %t.ll -o - | not grep readfirstlane

declare void @fill(ptr)
define amdgpu_kernel void @l(i32 %k, i64 %n, i64 %m, i1 %c) {
entry:
  %t = alloca [64 x i32], addrspace(5)
  %b = getelementptr i32, ptr addrspace(5) %t, i32 %k
  %p = addrspacecast ptr addrspace(5) %b to ptr
  call void @fill(ptr %p)
  br i1 %c, label %use, label %e
use:
  %q0 = getelementptr i8, ptr %p, i64 %n
  %q1 = call ptr @llvm.ptrmask.p0.i64(ptr %q0, i64 -16)
  %q2 = getelementptr i8, ptr %q1, i64 %m
  %q3 = call ptr @llvm.ptrmask.p0.i64(ptr %q2, i64 -32)
  %q4 = getelementptr i8, ptr %q3, i64 %n
  %q5 = call ptr @llvm.ptrmask.p0.i64(ptr %q4, i64 -64)
  %q6 = getelementptr i8, ptr %q5, i64 %m
  call void @fill(ptr %q6)
  br label %e
e: ret void
}
