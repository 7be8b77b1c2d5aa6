; The inliner gives a callee that writes no memory its caller's object for a byval parameter. A pin counts as a write.
; An older LLVM does not tell that such a parameter is on the stack, so nothing is claimed of it.
; REQUIRES: llvm22+
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: opt -passes='function-attrs,cgscc(inline)' -S %t.ll | FileCheck %s --check-prefix=INLINED
; RUN: opt %nvptx -passes='function-attrs,cgscc(inline)' -S %s | FileCheck %s --check-prefix=STOCK

; CHECK-LABEL: define i32 @pick(
; CHECK-NEXT: [[PINNED:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %row, ptr null, ptr null, i32 1,
; CHECK-NEXT: addrspacecast ptr [[PINNED]] to ptr addrspace(5)
define i32 @pick(ptr byval([8 x i32]) align 4 %row, i32 %i) memory(argmem: read) {
  %p = getelementptr inbounds i32, ptr %row, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; INLINED-LABEL: @caller(
; INLINED-NEXT: [[COPY:%.*]] = alloca [8 x i32]
; INLINED: call ptr @llvm.ptr.annotation.p0.p0(ptr {{(align 4 )?}}[[COPY]],
; STOCK-LABEL: @caller(
; STOCK-NEXT: getelementptr inbounds i32, ptr %anywhere,
define i32 @caller(ptr align 4 %anywhere, i32 %i) {
  %v = call i32 @pick(ptr byval([8 x i32]) align 4 %anywhere, i32 %i)
  ret i32 %v
}

; Nothing calls a kernel, and its parameter is not on the stack.
; CHECK-LABEL: @kernel(
; CHECK-NOT: call ptr @llvm.ptr.annotation
; CHECK: ret void
define ptx_kernel void @kernel(ptr byval([8 x i32]) align 4 %row, ptr %out, i32 %i) {
  %own = alloca i32
  store i32 %i, ptr %own
  store ptr %row, ptr %out
  ret void
}
