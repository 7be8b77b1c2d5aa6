; An allocation in a loop is a new object each time round, and a pointer that went through a phi may be to an older one.
; RUN: %opt %nvptx -passes=spacefold-forward -S %s | FileCheck %s

declare ptr @malloc(i64)
declare void @free(ptr)

; From the second round on, `%v` is 2.
; CHECK-LABEL: @previous_alloca(
; CHECK: %v = load i32, ptr %previous
; CHECK: store i32 2, ptr %current
define i32 @previous_alloca(ptr %more) {
entry:
  %first = alloca i32
  store i32 1, ptr %first
  br label %loop
loop:
  %previous = phi ptr [ %first, %entry ], [ %current, %loop ]
  %current = alloca i32
  store i32 1, ptr %current
  %v = load i32, ptr %previous
  store i32 2, ptr %current
  %again = load volatile i1, ptr %more
  br i1 %again, label %loop, label %done
done:
  ret i32 %v
}

; CHECK-LABEL: @peek(
; CHECK-NEXT: load
define internal i32 @peek(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @previous_block_in_callee(ptr %more) {
entry:
  %first = alloca i32
  store i32 1, ptr %first
  br label %loop
loop:
  %previous = phi ptr [ %first, %entry ], [ %current, %loop ]
  %current = call ptr @malloc(i64 4)
  store i32 1, ptr %current
  %v = call i32 @peek(ptr %previous)
  store i32 2, ptr %current
  %again = load volatile i1, ptr %more
  br i1 %again, label %loop, label %done
done:
  ret i32 %v
}

; The block goes unread, but the call of `free` may be for another.
; CHECK-LABEL: @frees_either(
; CHECK: call void @free(ptr %either)
define void @frees_either(i1 %c, ptr %other) {
  %block = call ptr @malloc(i64 4)
  store i32 1, ptr %block
  %either = select i1 %c, ptr %block, ptr %other
  call void @free(ptr %either)
  ret void
}
