; Before a link, NVPTX's accesses are narrowed, but nothing that could reach a long copy is.
; RUN: %opt %nvptx -passes='spacefold<before-link>' -pass-remarks-missed=spacefold-copies -S %s 2>&1 | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold -S %s | FileCheck %s --check-prefix=LAST

; CHECK-COUNT-2: stack copy of 256 bytes stays: a link without the plugin could lose a long copy

@tile = addrspace(3) global [512 x i8] undef
@given = addrspace(4) externally_initialized constant [512 x i8] zeroinitializer

declare void @unseen(ptr nocapture readonly)

; CHECK-LABEL: @lengths(
; CHECK: store i32 1, ptr addrspace(3)
; CHECK: @llvm.memcpy.p0.p3.i64({{.*}} i64 127,
; CHECK: @llvm.memcpy.p0.p0.i64({{.*}} i64 128,
; CHECK: @llvm.memcpy.p0.p0.i64({{.*}} i64 %n,
; CHECK: load [128 x i8], ptr %
; CHECK: store [128 x i8] {{.*}}, ptr %
; CHECK-NOT: addrspacecast
; CHECK: ret void
; LAST-LABEL: @lengths(
; LAST-COUNT-2: @llvm.memcpy.p0.p3.i64(
; LAST: @llvm.memcpy.p3.p0.i64(
; LAST: load [128 x i8], ptr addrspace(3)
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

; CHECK-LABEL: @constant(
; CHECK: @unseen(ptr getelementptr
; LAST-LABEL: @constant(
; LAST: @unseen(ptr addrspacecast
define void @constant() {
  call void @unseen(ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 8))
  ret void
}

; CHECK-LABEL: @forwarded(
; CHECK: load ptr
; LAST-LABEL: @forwarded(
; LAST-NOT: load ptr
; LAST: ret ptr %cast
define ptr @forwarded(ptr %slot, ptr addrspace(3) %cell) {
  %cast = addrspacecast ptr addrspace(3) %cell to ptr
  store ptr %cast, ptr %slot
  %pointer = load ptr, ptr %slot
  ret ptr %pointer
}

; CHECK-LABEL: @copy_is_loaded(
; CHECK-NOT: alloca
; CHECK: load i8, ptr addrspace(4)
define i8 @copy_is_loaded(i64 %n) {
  %copy = alloca [256 x i8]
  call void @llvm.memcpy.p0.p4.i64(ptr %copy, ptr addrspace(4) @given, i64 256, i1 false)
  %p = getelementptr inbounds i8, ptr %copy, i64 %n
  %byte = load i8, ptr %p
  ret i8 %byte
}

; CHECK-LABEL: @copy_is_copied(
; CHECK: alloca
; LAST-LABEL: @copy_is_copied(
; LAST-NOT: alloca
define void @copy_is_copied(ptr %to, i64 %n) {
  %copy = alloca [256 x i8]
  call void @llvm.memcpy.p0.p4.i64(ptr %copy, ptr addrspace(4) @given, i64 256, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %copy, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @copy_is_passed(
; CHECK: alloca
; LAST-LABEL: @copy_is_passed(
; LAST-NOT: alloca
; LAST: ret void
define void @copy_is_passed() {
  %copy = alloca [256 x i8]
  call void @llvm.memcpy.p0.p4.i64(ptr %copy, ptr addrspace(4) @given, i64 256, i1 false)
  call void @unseen(ptr %copy)
  ret void
}
