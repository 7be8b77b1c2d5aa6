; A stack address that a claim rests on is pinned, so that a later run of LLVM cannot put another object in its place.
; DEFINE: %{check} = FileCheck %s --implicit-check-not='call ptr @llvm.ptr.annotation'
; RUN: %opt %nvptx -passes='spacefold-propagate<no-local>' -S %s -o %t.ll
; RUN: opt -O3 -S %t.ll | FileCheck %s --check-prefix=LATER

; An older LLVM does not tell that an alloca is on the stack, so its own accesses are claimed and pinned too.
; RUN: %if llvm22+ %{ %{check} < %t.ll %}

; A pinned pointer is not pinned again.
; RUN: %if llvm22+ %{ %opt -passes='spacefold-propagate<no-local>' -S %t.ll | %{check} %}

; Without the pins, LLVM casts other objects to the stack.
; RUN: sed -E 's/call ptr @llvm.ptr.annotation.p0.p0\((ptr [^,]*),.*/getelementptr i8, \1, i64 0/' %t.ll \
; RUN:   | opt -O3 -S | FileCheck %s --check-prefix=UNPINNED

@values = constant [8 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6], align 4

declare void @unknown(ptr)

; CHECK-LABEL: define internal i32 @pick(ptr addrspace(5) %table,
define internal i32 @pick(ptr %table, i32 %i) noinline {
  %p = getelementptr inbounds i32, ptr %table, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @argument(
; CHECK: [[PINNED:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %table, ptr null, ptr null, i32 1,
; CHECK-NEXT: addrspacecast ptr [[PINNED]] to ptr addrspace(5)
; LATER-LABEL: @argument(
; LATER: alloca [8 x i32]
; UNPINNED-LABEL: @argument(
; UNPINNED-NOT: alloca
; UNPINNED: @pick({{.*}}@values
define ptx_kernel void @argument(ptr %out, i32 %i) {
  %table = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %table, ptr align 4 @values, i64 32, i1 false)
  %v = call i32 @pick(ptr %table, i32 %i)
  store i32 %v, ptr %out
  ret void
}

; The comparison keeps the parameter generic, so the claim is made in here, two calls below the object.
; CHECK-LABEL: define internal i32 @pick_if_present(ptr {{nocapture|captures\(none\)}} %table,
; CHECK: load i32, ptr addrspace(5)
define internal i32 @pick_if_present(ptr nocapture %table, i32 %i) noinline {
  %p = getelementptr inbounds i32, ptr %table, i32 %i
  %v = load i32, ptr %p
  %present = icmp ne ptr %table, null
  %result = select i1 %present, i32 %v, i32 0
  ret i32 %result
}

define internal i32 @hand_on(ptr nocapture %table, i32 %i) noinline {
  %v = call i32 @pick_if_present(ptr %table, i32 %i)
  ret i32 %v
}

; CHECK-LABEL: @claimed_by_a_callee(
; CHECK: [[PINNED:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %table, ptr null, ptr null, i32 1,
; CHECK-NEXT: call i32 @hand_on(ptr [[PINNED]],
; LATER-LABEL: @claimed_by_a_callee(
; LATER: alloca [8 x i32]
; UNPINNED-LABEL: @claimed_by_a_callee(
; UNPINNED-NOT: alloca
define ptx_kernel void @claimed_by_a_callee(ptr %out, i32 %i) {
  %table = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %table, ptr align 4 @values, i64 32, i1 false)
  %v = call i32 @hand_on(ptr %table, i32 %i)
  store i32 %v, ptr %out
  ret void
}

; SROA would show the table's readers, and InstCombine would then replace it. Nothing can replace the slot.
; CHECK-LABEL: @stored(
; CHECK: [[PINNED:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr %table, ptr null, ptr null, i32 1,
; CHECK-NEXT: store ptr [[PINNED]], ptr %slot
; CHECK: load i32, ptr addrspace(5)
; LATER-LABEL: @stored(
; LATER: alloca [8 x i32]
; UNPINNED-LABEL: @stored(
; UNPINNED-NOT: alloca [8 x i32]
; UNPINNED: ret void
define ptx_kernel void @stored(ptr %out, i32 %i) {
  %table = alloca [8 x i32], align 4
  %slot = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %table, ptr align 4 @values, i64 32, i1 false)
  store ptr %table, ptr %slot
  %loaded = load ptr, ptr %slot
  %p = getelementptr inbounds i32, ptr %loaded, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

; An object that only has scalars stored in it is no copy of another.
; CHECK-LABEL: @never_replaced(
; CHECK: load i32, ptr addrspace(5)
define ptx_kernel void @never_replaced(ptr %out, i1 %c) {
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  %either = select i1 %c, ptr %a, ptr %b
  %claimed = addrspacecast ptr %either to ptr addrspace(5)
  %v = load i32, ptr addrspace(5) %claimed
  store i32 %v, ptr %out
  ret void
}

; CHECK-LABEL: @nothing_claimed(
; CHECK: store ptr %table, ptr
; CHECK: call void @unknown(ptr %table)
define ptx_kernel void @nothing_claimed(ptr %out) {
  %table = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %table, ptr align 4 @values, i64 32, i1 false)
  store ptr %table, ptr %out
  call void @unknown(ptr %table)
  ret void
}
