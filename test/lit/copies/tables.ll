; RUN: sed -E 's/,? addrspace\(5\)//g; s/\.p5/.p0/' %s | %opt %nvptx -passes=spacefold-copies -S -o %t.nvptx.ll
; RUN: FileCheck %s -DSPACE=1 < %t.nvptx.ll
; RUN: llc %nvptx %t.nvptx.ll -o - | FileCheck %s --check-prefix=PTX --implicit-check-not=.const
; RUN: %opt %amdgpu -passes=spacefold-copies -S %s -o %t.amdgpu.ll
; RUN: FileCheck %s -DSPACE=4 < %t.amdgpu.ll
; RUN: llc %amdgpu %t.amdgpu.ll -o /dev/null

; PTX: .global .align 8 .b8 spacefold{{.*}}table[8] = {1, 0, 0, 0, 2};

@here = addrspace(1) global i32 0
@tile = internal addrspace(3) global i32 undef

; CHECK: @[[PAIR:spacefold.table]] = private unnamed_addr addrspace([[SPACE]]) constant [8 x i8] c"\01\00\00\00\02\00\00\00", align 8
; CHECK: @[[SPARSE:.*]] = private unnamed_addr addrspace([[SPACE]]) constant [8 x i8] c"\FF\FF\07\00\FF\FF\FF\FF"
; CHECK: @[[ADDRESSES:.*]] = private {{.*}} <{ ptr addrspacecast (ptr addrspace(1) @here to ptr), [8 x i8] zeroinitializer }>

; CHECK-LABEL: @scalars(
; CHECK-NEXT:  getelementptr inbounds i32, ptr addrspace([[SPACE]]) @[[PAIR]], i32 %i
define i32 @scalars(i32 %i) {
  %t = alloca [2 x i32], align 4, addrspace(5)
  %second = getelementptr inbounds i8, ptr addrspace(5) %t, i32 4
  store i32 1, ptr addrspace(5) %t
  store i32 2, ptr addrspace(5) %second
  %p = getelementptr inbounds i32, ptr addrspace(5) %t, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @same_bytes(
; CHECK-NEXT:  getelementptr inbounds i32, ptr addrspace([[SPACE]]) @[[PAIR]], i32 %i
define i32 @same_bytes(i32 %i) {
  %t = alloca [2 x i32], align 8, addrspace(5)
  store <2 x i32> <i32 1, i32 2>, ptr addrspace(5) %t
  %p = getelementptr inbounds i32, ptr addrspace(5) %t, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @filled_then_set(
; CHECK-NEXT:  getelementptr inbounds i16, ptr addrspace([[SPACE]]) @[[SPARSE]], i32 %i
define i16 @filled_then_set(i32 %i) {
  %t = alloca [4 x i16], align 2, addrspace(5)
  %second = getelementptr inbounds i8, ptr addrspace(5) %t, i32 2
  call void @llvm.memset.p5.i64(ptr addrspace(5) %t, i8 -1, i64 8, i1 false)
  store i16 7, ptr addrspace(5) %second
  %p = getelementptr inbounds i16, ptr addrspace(5) %t, i32 %i
  %v = load i16, ptr addrspace(5) %p
  ret i16 %v
}

; As after unrolling a loop that holds the table.
; CHECK-LABEL: @filled_twice_alike(
; CHECK-NEXT:  getelementptr inbounds i32, ptr addrspace([[SPACE]]) @[[PAIR]], i32 %i
define i32 @filled_twice_alike(i32 %i) {
  %t = alloca [2 x i32], align 8, addrspace(5)
  %p = getelementptr inbounds i32, ptr addrspace(5) %t, i32 %i
  store <2 x i32> <i32 1, i32 2>, ptr addrspace(5) %t
  %v = load i32, ptr addrspace(5) %p
  store <2 x i32> <i32 1, i32 2>, ptr addrspace(5) %t
  %w = load i32, ptr addrspace(5) %p
  %sum = add i32 %v, %w
  ret i32 %sum
}

; CHECK-LABEL: @filled_twice_unalike(
; CHECK-NEXT:  alloca
define i32 @filled_twice_unalike(i32 %i) {
  %t = alloca [2 x i32], align 8, addrspace(5)
  %p = getelementptr inbounds i32, ptr addrspace(5) %t, i32 %i
  store <2 x i32> <i32 1, i32 2>, ptr addrspace(5) %t
  %v = load i32, ptr addrspace(5) %p
  store <2 x i32> <i32 1, i32 3>, ptr addrspace(5) %t
  %w = load i32, ptr addrspace(5) %p
  %sum = add i32 %v, %w
  ret i32 %sum
}

; CHECK-LABEL: @set_on_one_path(
; CHECK:       alloca [4 x i16]
define i16 @set_on_one_path(i1 %c, i32 %i) {
entry:
  %t = alloca [4 x i16], align 2, addrspace(5)
  call void @llvm.memset.p5.i64(ptr addrspace(5) %t, i8 -1, i64 8, i1 false)
  br i1 %c, label %set, label %read
set:
  store i32 7, ptr addrspace(5) %t, align 2
  br label %read
read:
  %p = getelementptr inbounds i16, ptr addrspace(5) %t, i32 %i
  %v = load i16, ptr addrspace(5) %p
  ret i16 %v
}

; CHECK-LABEL: @global_address(
; CHECK-NEXT:  getelementptr inbounds ptr, ptr addrspace([[SPACE]]) @[[ADDRESSES]], i32 %i
define ptr @global_address(i32 %i) {
  %t = alloca [2 x ptr], align 8, addrspace(5)
  store [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @here to ptr), ptr null], ptr addrspace(5) %t
  %p = getelementptr inbounds ptr, ptr addrspace(5) %t, i32 %i
  %v = load ptr, ptr addrspace(5) %p
  ret ptr %v
}

; CHECK-LABEL: @shared_address(
; CHECK-NEXT:  alloca [2 x ptr]
define ptr @shared_address(i32 %i) {
  %t = alloca [2 x ptr], align 8, addrspace(5)
  %second = getelementptr inbounds i8, ptr addrspace(5) %t, i32 8
  store ptr null, ptr addrspace(5) %t
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(5) %second
  %p = getelementptr inbounds ptr, ptr addrspace(5) %t, i32 %i
  %v = load ptr, ptr addrspace(5) %p
  ret ptr %v
}

; CHECK-LABEL: @shared_address_as_integer(
; CHECK-NEXT:  alloca [2 x i64]
define i64 @shared_address_as_integer(i32 %i) {
  %t = alloca [2 x i64], align 8, addrspace(5)
  %second = getelementptr inbounds i8, ptr addrspace(5) %t, i32 8
  store i64 5, ptr addrspace(5) %t
  store i64 ptrtoint (ptr addrspace(3) @tile to i64), ptr addrspace(5) %second
  %p = getelementptr inbounds i64, ptr addrspace(5) %t, i32 %i
  %v = load i64, ptr addrspace(5) %p
  ret i64 %v
}
