; A function becomes private as it is, and no copy is made. The inliner may then copy it, so it must allow that.
; RUN: %opt %nvptx -passes='spacefold-privatise<closed-world>' -S %s | FileCheck %s --implicit-check-not=.private
; RUN: %opt %nvptx -passes=spacefold-privatise -S %s | FileCheck %s --check-prefix=OPEN
; RUN: %opt %nvptx -passes='spacefold-privatise<closed-world;before-link>' -S %s | FileCheck %s --check-prefix=OPEN
; OPEN-NOT: {{internal|\.private|annotation}}

declare void @once() noduplicate

; CHECK-LABEL: define internal void @walk(
; CHECK-NEXT: [[WORD:%.*]] = ptrtoint ptr %p to i64
; CHECK-NEXT: [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT: [[SEALED:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK-NEXT: call void @walk(ptr [[SEALED]])
define void @walk(ptr %p) noinline {
  call void @walk(ptr %p)
  ret void
}

; CHECK-LABEL: define void @must_be_unique(
define void @must_be_unique(ptr %p) noinline {
  call void @once()
  ret void
}

; CHECK-LABEL: define void @opted_out(
define void @opted_out(ptr %p) noinline "spacefold-off" {
  ret void
}

; CHECK-LABEL: define void @called_as_another_type(
define void @called_as_another_type(ptr %p) noinline {
  ret void
}

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK-NEXT: [[WORD:%.*]] = ptrtoint ptr %p to i64
; CHECK-NEXT: [[HIDDEN:%.*]] = call i64 @llvm.annotation.i64.p0(i64 [[WORD]],
; CHECK-NEXT: [[SEALED:%.*]] = inttoptr i64 [[HIDDEN]] to ptr
; CHECK-NEXT: call void @walk(ptr [[SEALED]])
; CHECK-NEXT: call void @must_be_unique(ptr %p)
; CHECK-NEXT: call void @opted_out(ptr %p)
define ptx_kernel void @kernel(ptr %p) {
  call void @walk(ptr %p)
  call void @must_be_unique(ptr %p)
  call void @opted_out(ptr %p)
  call void @called_as_another_type(i32 0)
  ret void
}
