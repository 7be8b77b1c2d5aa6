; On AMDGPU a stack object has a space of its own, so what is pinned is its cast to the generic space.
; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not='call ptr @llvm.ptr.annotation' < %t.ll
; RUN: opt -passes=instsimplify,memcpyopt -S %t.ll | FileCheck %s --check-prefix=LATER
; Without the pin, MemCpyOpt passes the copy's source in its place.
; RUN: sed -E 's/call ptr @llvm.ptr.annotation.p0.p0\((ptr [^,]*),.*/getelementptr i8, \1, i64 0/' %t.ll \
; RUN:   | opt -passes=instsimplify,memcpyopt -S | FileCheck %s --check-prefix=UNPINNED
; A pin costs no instruction.
; RUN: llc %amdgpu %t.ll -o - | FileCheck %s --check-prefix=GCN --implicit-check-not=annotation

@values = addrspace(4) constant [8 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6], align 4

; The comparison keeps the parameter generic.
; CHECK-LABEL: define internal i32 @pick(ptr noalias {{[^,]*}} %table,
; CHECK: load i32, ptr addrspace(5)
; GCN-LABEL: {{^}}pick:
; GCN: scratch_load_dword
define internal i32 @pick(ptr noalias nocapture readonly %table, ptr %other, i32 %i) noinline memory(argmem: read) {
  %p = getelementptr inbounds i32, ptr %table, i32 %i
  %v = load i32, ptr %p
  %same = icmp eq ptr %table, %other
  %result = select i1 %same, i32 0, i32 %v
  ret i32 %result
}

; CHECK-LABEL: @cast(
; CHECK: [[PINNED:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %flat, ptr null, ptr null, i32 1,
; CHECK-NEXT: call i32 @pick(ptr [[PINNED]],
; LATER-LABEL: @cast(
; LATER: [[PINNED:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %flat,
; LATER-NEXT: call i32 @pick(ptr [[PINNED]],
; UNPINNED-LABEL: @cast(
; UNPINNED: call i32 @pick(ptr %in,
define void @cast(ptr %in, ptr %other, ptr addrspace(1) %out, i32 %i) {
  %table = alloca [8 x i32], align 4, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %table to ptr
  call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) align 4 %table, ptr align 4 %in, i64 32, i1 false)
  %v = call i32 @pick(ptr %flat, ptr %other, i32 %i)
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: define internal i32 @first(ptr addrspace(5) %table)
define internal i32 @first(ptr %table) noinline {
  %v = load i32, ptr %table
  ret i32 %v
}

; No cast from the generic space is left, and LLVM keeps a pointer's type true by itself.
; CHECK-LABEL: @no_claim_left(
; CHECK: call i32 @first(ptr addrspace(5) %table)
define amdgpu_kernel void @no_claim_left(ptr addrspace(1) %out) {
  %table = alloca [8 x i32], align 4, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %table to ptr
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) align 4 %table, ptr addrspace(4) align 4 @values, i64 32, i1 false)
  %v = call i32 @first(ptr %flat)
  store i32 %v, ptr addrspace(1) %out
  ret void
}
