; The default pipelines forward constants, and leave a computed value in memory across a call.
; RUN: %opt %nvptx -passes=spacefold-forward-constants -S %s | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold-forward -pass-remarks=spacefold -pass-remarks-missed=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK
; RUN: %opt %nvptx -passes=spacefold-forward -opt-bisect-limit=2 -S %s 2>/dev/null | FileCheck %s --check-prefix=BISECT

; REMARK: stack object 'lost' is not followed: its address becomes an integer
; REMARK: load replaced by a constant
; REMARK: load replaced by the stored value
; REMARK: store removed: nothing reads its bytes

; BISECT: store i32 6
; BISECT: %computed = load
; BISECT: add i32 6, %computed

declare void @unknown()

; CHECK-LABEL: @f(
; CHECK-NOT: store i32 6
; CHECK: store i32 %x
; CHECK: %computed = load
; CHECK: add i32 6, %computed
define i32 @f(i32 %x) {
  %a = alloca [2 x i32]
  %b = getelementptr inbounds i32, ptr %a, i64 1
  store i32 5, ptr %a
  store i32 6, ptr %a
  store i32 %x, ptr %b
  call void @unknown()
  %constant = load i32, ptr %a
  %computed = load i32, ptr %b
  %sum = add i32 %constant, %computed
  ret i32 %sum
}

define i64 @g() {
  %lost = alloca i32
  %address = ptrtoint ptr %lost to i64
  ret i64 %address
}
