; RUN: %opt %nvptx -passes=spacefold-privatise -S %s | FileCheck %s --implicit-check-not=.private
; RUN: %opt %nvptx -passes='spacefold-privatise<max-clones=0>' -S %s | FileCheck %s --check-prefix=NONE
; NONE-NOT: .private

declare void @once() noduplicate

; CHECK-LABEL: define void @walk(
; CHECK-NEXT: call void @walk(
define void @walk(ptr %p) noinline {
  call void @walk(ptr %p)
  ret void
}

; CHECK-LABEL: define void @only_calls_itself(
define void @only_calls_itself(ptr %p) noinline {
  call void @only_calls_itself(ptr %p)
  ret void
}

define void @small(ptr %p) {
  ret void
}

define void @takes_no_pointer(i32 %x) noinline {
  ret void
}

define weak void @replaceable(ptr %p) noinline {
  ret void
}

define void @must_be_unique(ptr %p) noinline {
  call void @once()
  ret void
}

; CHECK-LABEL: define void @opted_out(
; CHECK-NEXT: call void @walk(
define void @opted_out(ptr %p) noinline "spacefold-off" {
  call void @walk(ptr %p)
  ret void
}

; The address stays that of the exported function, and so does a call of another type.
; CHECK-LABEL: @kernel(
; CHECK-NEXT: call void @walk.private(ptr @walk)
; CHECK-NEXT: call void @walk(i32 0)
define ptx_kernel void @kernel(ptr %p) {
  call void @walk(ptr @walk)
  call void @walk(i32 0)
  call void @small(ptr %p)
  call void @takes_no_pointer(i32 0)
  call void @replaceable(ptr %p)
  call void @must_be_unique(ptr %p)
  call void @opted_out(ptr %p)
  ret void
}

; CHECK-LABEL: define internal void @walk.private(
; CHECK-NEXT: call void @walk.private(
