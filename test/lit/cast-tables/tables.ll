; RUN: %opt %amdgpu -passes=spacefold-const-casts -S %s -o %t.ll
; RUN: FileCheck %s --check-prefixes=CHECK,GCN --implicit-check-not=constant < %t.ll
; RUN: llc -mcpu=gfx942 %t.ll -o /dev/null
; RUN: %opt %nvptx -passes=spacefold-cast-tables -S %s | FileCheck %s --implicit-check-not=constant

@a = internal addrspace(3) global [4 x i32] poison
@b = internal addrspace(3) global [4 x i32] poison
@pair = private addrspace(4) constant [2 x ptr] [ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr addrspacecast (ptr addrspace(3) @b to ptr)], align 16
; Nothing writes this one, though it is not declared so.
@record = internal addrspace(1) global { i16, ptr addrspace(3) } { i16 7, ptr addrspace(3) @a }

; CHECK-LABEL: @copied(
; CHECK-NEXT: %pair = alloca [2 x ptr], align 16
; CHECK-NEXT: store ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr {{.*}}%pair, align 16
; CHECK-NEXT: [[SECOND:%.*]] = getelementptr inbounds i8, ptr {{.*}}%pair, {{i32|i64}} 8
; CHECK-NEXT: store ptr addrspacecast (ptr addrspace(3) @b to ptr), ptr {{.*}}[[SECOND]], align 8
; CHECK-NEXT: call void @llvm.memcpy{{.*}}(ptr %out, ptr {{.*}}%pair, i64 16
define void @copied(ptr %out) {
  call void @llvm.memcpy.p0.p4.i64(ptr %out, ptr addrspace(4) @pair, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @indexed(
; CHECK: %slot = getelementptr ptr, ptr {{.*}}%pair, i32 %i
; GCN-NEXT: load ptr, ptr addrspace(5) %slot
define ptr @indexed(i32 %i) {
  %slot = getelementptr ptr, ptr addrspacecast (ptr addrspace(4) @pair to ptr), i32 %i
  %p = load ptr, ptr %slot
  ret ptr %p
dead:
  %q = load ptr, ptr addrspace(4) @pair
  ret ptr %q
}

; CHECK-LABEL: @walked(
; CHECK: [[END:%.*]] = getelementptr i8, ptr {{.*}}%pair, {{i32|i64}} 16
; CHECK: %at = phi ptr {{.*}}[ %pair, %entry ], [ %next, %loop ]
; CHECK: icmp eq ptr {{.*}}%next, [[END]]
define void @walked() {
entry:
  br label %loop
loop:
  %at = phi ptr [ addrspacecast (ptr addrspace(4) @pair to ptr), %entry ], [ %next, %loop ]
  %p = load ptr, ptr %at
  store i32 0, ptr %p
  %next = getelementptr inbounds ptr, ptr %at, i32 1
  %done = icmp eq ptr %next, getelementptr (ptr, ptr addrspacecast (ptr addrspace(4) @pair to ptr), i32 2)
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @field(
; CHECK: store i16 7
; CHECK: store ptr addrspace(3) @a
; CHECK: load i16, ptr {{.*}}%record
define i16 @field() {
  %v = load i16, ptr addrspace(1) @record
  ret i16 %v
}
