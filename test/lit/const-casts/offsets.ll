; RUN: %opt %amdgpu -passes=spacefold-const-casts -S %s -o %t.once
; RUN: FileCheck %s %if llvm22+ %{ --check-prefixes=CHECK,VALID-CAST %} < %t.once
; RUN: %opt %amdgpu -passes=spacefold-const-casts -S < %t.once | tail -n +2 > %t.twice
; RUN: tail -n +2 %t.once | diff - %t.twice

@tile = addrspace(3) global [16 x i32] poison
@dynamic = external addrspace(3) global [0 x i8]
@heap = addrspace(1) global [16 x i32] zeroinitializer
@weak = extern_weak addrspace(1) global [16 x i32]

; CHECK: @nested = addrspace(1) global { i32, [1 x ptr] } { i32 1, [1 x ptr] [ptr addrspacecast (ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @heap, i64 12) to ptr)] }
@nested = addrspace(1) global { i32, [1 x ptr] } { i32 1, [1 x ptr] [ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(1) @heap to ptr), i64 3)] }
; CHECK: @integer = addrspace(1) global i64 ptrtoint (ptr addrspacecast (ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @heap, i64 4) to ptr) to i64)
@integer = addrspace(1) global i64 ptrtoint (ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @heap to ptr), i64 4) to i64)

; CHECK: @second = alias i32, addrspacecast (ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @heap, i64 4) to ptr)
@second = alias i32, getelementptr (i32, ptr addrspacecast (ptr addrspace(1) @heap to ptr), i64 1)
; CHECK: @plain = alias i8, addrspacecast (ptr addrspace(1) @heap to ptr)
@plain = alias i8, addrspacecast (ptr addrspace(1) @heap to ptr)

; CHECK-LABEL: @inside(
; CHECK-NEXT: ret ptr addrspacecast (ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 8) to ptr)
define ptr @inside() {
  ret ptr getelementptr ([16 x i32], ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 0, i64 2)
}

; CHECK-LABEL: @end(
; CHECK-NEXT: ret ptr addrspacecast (ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 64) to ptr)
define ptr @end() {
  ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 64)
}

; CHECK-LABEL: @past_the_end(
; CHECK-NEXT: ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 65)
define ptr @past_the_end() {
  ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 65)
}

; CHECK-LABEL: @before(
; CHECK-NEXT: ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 -4)
define ptr @before() {
  ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 -4)
}

; CHECK-LABEL: @out_and_in_again(
; CHECK-NEXT: ret ptr addrspacecast (ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 4) to ptr)
define ptr @out_and_in_again() {
  ret ptr getelementptr (i32, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 -4), i64 2)
}

; The cast sees 0xfffffffc, and the sum carries.
; CHECK-LABEL: @cast_while_outside(
; CHECK-NEXT: ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 -4) to ptr), i64 8)
define ptr @cast_while_outside() {
  ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 -4) to ptr), i64 8)
}

; CHECK-LABEL: @round_trip(
; CHECK-NEXT: ret ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 4)
define ptr addrspace(3) @round_trip() {
  ret ptr addrspace(3) addrspacecast (ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 4) to ptr addrspace(3))
}

; Older versions of LLVM do not all call this cast valid.
; CHECK-LABEL: @through_generic(
; VALID-CAST-NEXT: ret ptr addrspace(4) addrspacecast (ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @heap, i64 4) to ptr addrspace(4))
define ptr addrspace(4) @through_generic() {
  ret ptr addrspace(4) addrspacecast (ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @heap to ptr), i64 4) to ptr addrspace(4))
}

; No cast leads from shared to global memory.
; CHECK-LABEL: @no_direct_cast(
; CHECK-NEXT: ret ptr addrspace(1) addrspacecast (ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 4) to ptr addrspace(1))
define ptr addrspace(1) @no_direct_cast() {
  ret ptr addrspace(1) addrspacecast (ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 4) to ptr addrspace(1))
}

; CHECK-LABEL: @unknown_size(
; CHECK-NEXT: store ptr addrspacecast (ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @dynamic, i32 128) to ptr)
; CHECK-NEXT: store ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @dynamic to ptr), i64 128)
; CHECK-NEXT: store ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @weak to ptr), i64 4)
define void @unknown_size(ptr %out) {
  store ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @dynamic to ptr), i64 128), ptr %out
  store ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @dynamic to ptr), i64 128), ptr %out
  store ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @weak to ptr), i64 4), ptr %out
  ret void
}

; A variable index stays outside: nothing keeps it in the object.
; CHECK-LABEL: @indexed(
; CHECK-NEXT: getelementptr float, ptr addrspacecast (ptr addrspace(3) @dynamic to ptr), i32 %i
define ptr @indexed(i32 %i) {
  %p = getelementptr float, ptr addrspacecast (ptr addrspace(3) @dynamic to ptr), i32 %i
  ret ptr %p
}

; CHECK-LABEL: @lanes(
; CHECK-NEXT: ret <2 x ptr> <ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspacecast (ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 12) to ptr)>
define <2 x ptr> @lanes() {
  ret <2 x ptr> getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), <2 x i64> <i64 0, i64 3>)
}

; CHECK-LABEL: @one_lane_outside(
; CHECK-NEXT: ret <2 x ptr> getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), <2 x i64> <i64 -1, i64 3>)
define <2 x ptr> @one_lane_outside() {
  ret <2 x ptr> getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), <2 x i64> <i64 -1, i64 3>)
}

; CHECK-LABEL: @unoptimised(
; CHECK-NEXT: ret ptr getelementptr (i8,
define ptr @unoptimised() noinline optnone {
  ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 4)
}
