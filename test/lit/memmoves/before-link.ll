; Before a link nothing is claimed, and long copies stay calls. Folds run, but copy no function.
; RUN: %opt %nvptx -passes='spacefold<before-link>' -pass-remarks-missed=spacefold -S %s 2>&1 | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold -S %s | FileCheck %s --check-prefix=LAST

; CHECK: accesses are narrowed only in the link, which must load the plugin too

@tile = addrspace(3) global [512 x i8] undef
@given = addrspace(4) externally_initialized constant [512 x i8] zeroinitializer

declare void @unseen(ptr nocapture readonly)

; CHECK-LABEL: @lengths(
; CHECK: store i32 1, ptr %p
; CHECK: @llvm.memcpy.p0.p0.i64({{.*}} i64 127,
; CHECK: @llvm.memcpy.p0.p0.i64({{.*}} i64 128,
; CHECK: @llvm.memcpy.p0.p0.i64({{.*}} i64 %n,
; CHECK: load [128 x i8], ptr %
; CHECK: store [128 x i8] {{.*}}, ptr %
; CHECK-NOT: addrspacecast
; CHECK: ret void
; LAST-LABEL: @lengths(
; LAST: store i32 1, ptr addrspace(3)
; LAST: @llvm.memcpy.p0.p3.i64({{.*}} i64 127,
; LAST-NOT: @llvm.mem
; LAST: load i8, ptr addrspace(3)
; LAST-NOT: @llvm.mem
; LAST: store i8 {{.*}}, ptr addrspace(3)
; The back end would copy this value at the store, after the call.
; LAST-COUNT-128: load i8, ptr
; LAST: @unseen(
; LAST-COUNT-128: store i8
define void @lengths(ptr %other, i64 %n) {
  %p = getelementptr inbounds i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %n
  store i32 1, ptr %p
  call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr %p, i64 127, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr %p, i64 128, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %other, i64 %n, i1 false)
  %bytes = load [128 x i8], ptr %p
  call void @unseen(ptr %p)
  store [128 x i8] %bytes, ptr %p
  ret void
}

; CHECK-LABEL: @cast_stays(
; CHECK: %narrow = addrspacecast ptr %p to ptr addrspace(3)
; LAST-LABEL: @cast_stays(
; LAST-NOT: addrspacecast
; LAST: ret ptr addrspace(3) %p
define ptr addrspace(3) @cast_stays(i64 %n) {
  %p = getelementptr inbounds i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %n
  %narrow = addrspacecast ptr %p to ptr addrspace(3)
  ret ptr addrspace(3) %narrow
}

; CHECK-LABEL: @cast_is_not_hoisted(
; CHECK: atomicrmw add ptr %p,
; LAST-LABEL: @cast_is_not_hoisted(
; LAST-NEXT: %p = getelementptr inbounds i8, ptr addrspacecast
; LAST-NEXT: atomicrmw add ptr %p,
define void @cast_is_not_hoisted(i64 %n) {
  %p = getelementptr inbounds i8, ptr addrspacecast (ptr addrspace(4) @given to ptr), i64 %n
  %old = atomicrmw add ptr %p, i32 0 monotonic
  ret void
}

; CHECK-LABEL: @constant(
; CHECK: @unseen(ptr getelementptr
; LAST-LABEL: @constant(
; LAST: @unseen(ptr getelementptr
define void @constant() {
  call void @unseen(ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 8))
  ret void
}

; CHECK-LABEL: @forwarded(
; CHECK-NOT: load ptr
; CHECK: ret ptr %cast
; LAST-LABEL: @forwarded(
; LAST-NOT: load ptr
; LAST: ret ptr %cast
define ptr @forwarded(ptr %slot, ptr addrspace(3) %cell) {
  %cast = addrspacecast ptr addrspace(3) %cell to ptr
  store ptr %cast, ptr %slot
  %pointer = load ptr, ptr %slot
  ret ptr %pointer
}

; No copy can overlap constant memory, so this one needs no loop.
; CHECK-LABEL: @copy_is_copied(
; CHECK-NEXT: @llvm.memcpy.p0.p4.i64(ptr %to, ptr addrspace(4) @given,
; LAST-LABEL: @copy_is_copied(
; LAST-NEXT: @llvm.memcpy.p0.p4.i64(ptr %to, ptr addrspace(4) @given,
define void @copy_is_copied(ptr %to, i64 %n) {
  %copy = alloca [256 x i8]
  call void @llvm.memcpy.p0.p4.i64(ptr %copy, ptr addrspace(4) @given, i64 256, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %copy, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: define linkonce_odr void @shared_by_all(ptr %p)
; CHECK-NEXT: store i32 1, ptr %p
; LAST-LABEL: define weak_odr void @shared_by_all(ptr %p)
define linkonce_odr void @shared_by_all(ptr %p) noinline {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: define internal void @only_shared(ptr %p)
; CHECK-NEXT: store i32 2, ptr %p
; LAST-LABEL: define internal void @only_shared(ptr addrspace(3) %p)
define internal void @only_shared(ptr %p) noinline {
  store i32 2, ptr %p
  ret void
}

define internal void @first() {
  ret void
}

; CHECK-LABEL: @kernel(
; CHECK: call void %callee()
; CHECK-NOT: define
; LAST-LABEL: @kernel(
; LAST-COUNT-2: call void @shared_by_all.private
; LAST: call void @first()
define ptx_kernel void @kernel(ptr %out, i1 %which) {
  call void @shared_by_all(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @shared_by_all(ptr %out)
  call void @only_shared(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  %callee = select i1 %which, ptr @first, ptr @first
  call void %callee()
  ret void
}
