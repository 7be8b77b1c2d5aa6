; The form needs no target, unless two casts would merge into a new one.
; RUN: %opt -passes=spacefold-const-casts -S %s | FileCheck %s

@bytes = addrspace(12) global [4 x i8] zeroinitializer
@plain = global [4 x i8] zeroinitializer

; An alias may be a cast between any two spaces, to any type.
; CHECK: @view = alias ptr, addrspacecast (ptr addrspace(12) @bytes to ptr addrspace(3))
@view = alias ptr, addrspacecast (ptr addrspace(12) @bytes to ptr addrspace(3))

; CHECK-LABEL: @no_cast(
; CHECK-NEXT: ret ptr getelementptr inbounds (i16, ptr @plain, i32 1)
define ptr @no_cast() {
  ret ptr getelementptr inbounds (i16, ptr @plain, i32 1)
}

; CHECK-LABEL: @other_space(
; CHECK-NEXT: ret ptr addrspacecast (ptr addrspace(12) getelementptr inbounds (i8, ptr addrspace(12) @bytes, i64 2) to ptr)
define ptr @other_space() {
  ret ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(12) @bytes to ptr), i32 2)
}

; CHECK-LABEL: @third_space(
; CHECK-NEXT: ret ptr addrspace(2) addrspacecast (ptr getelementptr
define ptr addrspace(2) @third_space() {
  ret ptr addrspace(2) addrspacecast (ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(12) @bytes to ptr), i32 2) to ptr addrspace(2))
}

; CHECK-LABEL: @may_cast_to_null(
; CHECK-NEXT: icmp
define i1 @may_cast_to_null() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(12) @bytes to ptr), null
  ret i1 %c
}
