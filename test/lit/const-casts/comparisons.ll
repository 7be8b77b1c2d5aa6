; RUN: %opt %amdgpu -passes=spacefold-const-casts -S %s | FileCheck %s --check-prefixes=CHECK,GCN
; RUN: %opt %nvptx -passes=spacefold-const-casts -S %s | FileCheck %s --check-prefixes=CHECK,PTX

@a = addrspace(3) global [4 x i32] poison
@b = addrspace(3) global [4 x i32] poison
@x = external addrspace(3) global [0 x i8]
@y = external addrspace(3) global [0 x i8]
@heap = addrspace(1) global i32 0
@weak = extern_weak addrspace(1) global i32
@one = private unnamed_addr addrspace(1) constant i32 1
@also_one = private unnamed_addr addrspace(1) constant i32 1
@fixed = addrspace(1) global i32 poison, !absolute_symbol !{i64 0, i64 1}
@also_fixed = addrspace(1) global i32 poison, !absolute_symbol !{i64 0, i64 1}

; CHECK-LABEL: @same_place(
; CHECK-NEXT: ret i1 true
define i1 @same_place() {
  %c = icmp eq ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @a to ptr), i64 4), addrspacecast (ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @a, i32 1) to ptr)
  ret i1 %c
}

; CHECK-LABEL: @ordered(
; CHECK-NEXT: ret i1 true
define i1 @ordered() {
  %c = icmp ult ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @a to ptr), i64 4), getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @a to ptr), i64 16)
  ret i1 %c
}

; The window may straddle the sign bit.
; CHECK-LABEL: @signed(
; CHECK-NEXT: icmp
define i1 @signed() {
  %c = icmp slt ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @a to ptr), i64 4), getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @a to ptr), i64 16)
  ret i1 %c
}

; CHECK-LABEL: @outside(
; CHECK-NEXT: icmp
define i1 @outside() {
  %c = icmp ult ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @a to ptr), i64 -4), addrspacecast (ptr addrspace(3) @a to ptr)
  ret i1 %c
}

; CHECK-LABEL: @two_variables(
; CHECK-NEXT: ret i1 true
define i1 @two_variables() {
  %c = icmp ne ptr addrspacecast (ptr addrspace(3) @a to ptr), getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @b to ptr), i64 4)
  ret i1 %c
}

; CHECK-LABEL: @two_spaces(
; CHECK-NEXT: ret i1 false
define i1 @two_spaces() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(3) @a to ptr), addrspacecast (ptr addrspace(1) @heap to ptr)
  ret i1 %c
}

; CHECK-LABEL: @order_of_two_variables(
; CHECK-NEXT: icmp
define i1 @order_of_two_variables() {
  %c = icmp ult ptr addrspacecast (ptr addrspace(3) @a to ptr), addrspacecast (ptr addrspace(3) @b to ptr)
  ret i1 %c
}

; CHECK-LABEL: @end_meets_start(
; CHECK-NEXT: icmp
define i1 @end_meets_start() {
  %c = icmp eq ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @a to ptr), i64 16), addrspacecast (ptr addrspace(3) @b to ptr)
  ret i1 %c
}

; All dynamic arrays are one object.
; CHECK-LABEL: @dynamic_arrays(
; CHECK-NEXT: icmp
define i1 @dynamic_arrays() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(3) @x to ptr), addrspacecast (ptr addrspace(3) @y to ptr)
  ret i1 %c
}

; CHECK-LABEL: @fixed_addresses(
; CHECK-NEXT: icmp
; CHECK-NEXT: icmp
define i1 @fixed_addresses() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(1) @fixed to ptr), addrspacecast (ptr addrspace(1) @also_fixed to ptr)
  %at_zero = icmp eq ptr addrspacecast (ptr addrspace(1) @fixed to ptr), null
  ret i1 %c
}

; CHECK-LABEL: @mergeable(
; CHECK-NEXT: icmp
define i1 @mergeable() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(1) @one to ptr), addrspacecast (ptr addrspace(1) @also_one to ptr)
  ret i1 %c
}

; CHECK-LABEL: @generic_null(
; CHECK-NEXT: ret i1 false
define i1 @generic_null() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(3) @a to ptr), null
  ret i1 %c
}

; CHECK-LABEL: @undefined_weak(
; CHECK-NEXT: icmp
define i1 @undefined_weak() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(1) @weak to ptr), null
  ret i1 %c
}

; A shared variable can lie at zero.
; CHECK-LABEL: @address_zero(
; CHECK-NEXT: icmp
define i1 @address_zero() {
  %c = icmp eq ptr addrspace(3) @a, null
  ret i1 %c
}

; CHECK-LABEL: @cast_of_address_zero(
; CHECK-NEXT: icmp
define i1 @cast_of_address_zero() {
  %c = icmp eq ptr addrspacecast (ptr addrspace(3) @a to ptr), addrspacecast (ptr addrspace(3) null to ptr)
  ret i1 %c
}

; PTX does not say what null converts to.
; CHECK-LABEL: @cast_of_generic_null(
; GCN-NEXT: ret i1 false
; PTX-NEXT: icmp
define i1 @cast_of_generic_null() {
  %c = icmp eq ptr addrspace(3) @a, addrspacecast (ptr null to ptr addrspace(3))
  ret i1 %c
}

; CHECK-LABEL: @lanes(
; CHECK-NEXT: ret <2 x i1> <i1 true, i1 false>
define <2 x i1> @lanes() {
  %c = icmp eq <2 x ptr> <ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr null>, <ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr addrspacecast (ptr addrspace(3) @b to ptr)>
  ret <2 x i1> %c
}
