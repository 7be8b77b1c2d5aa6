; RUN: %opt -passes=spacefold-load-casts -S %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: %opt -passes='function(spacefold-load-casts<int-ptr>)' -S %s | FileCheck %s --check-prefixes=CHECK,INT-PTR

target datalayout = "e-p3:32:32-ni:7"
declare void @sink(...)

; CHECK-LABEL: @two_blocks(
; CHECK-NEXT: %v = load float, ptr %p, align 2
; CHECK-NOT: bitcast
; CHECK: @sink(float %v)
; CHECK-NOT: bitcast
; CHECK: @sink(float %v)
define void @two_blocks(ptr %p, i1 %c) {
  %v = load i32, ptr %p, align 2
  store i32 0, ptr %p
  br i1 %c, label %left, label %right
left:
  %a = bitcast i32 %v to float
  call void (...) @sink(float %a)
  ret void
right:
  %b = bitcast i32 %v to float
  call void (...) @sink(float %b)
  ret void
}

; CHECK-LABEL: @chain(
; CHECK-NEXT: %v = load <2 x half>
; CHECK-NEXT: ret
define <2 x half> @chain(ptr %p) {
  %v = load i32, ptr %p
  %a = bitcast i32 %v to float
  %b = bitcast float %a to <2 x half>
  ret <2 x half> %b
}

; CHECK-LABEL: @same_type(
; CHECK-NEXT: %v = load ptr
; CHECK-NEXT: ret ptr %v
define ptr @same_type(ptr %p) {
  %v = load ptr, ptr %p
  %a = bitcast ptr %v to ptr
  ret ptr %a
}

; CHECK-LABEL: @scalable(
; CHECK-NEXT: load <vscale x 2 x i64>
define <vscale x 2 x i64> @scalable(ptr %p) {
  %v = load <vscale x 4 x i32>, ptr %p
  %a = bitcast <vscale x 4 x i32> %v to <vscale x 2 x i64>
  ret <vscale x 2 x i64> %a
}

; CHECK-LABEL: @metadata(
; CHECK-NEXT: load float, ptr %p, align 4, !invariant.load !{{[0-9]+}}, !noundef !{{[0-9]+$}}
define float @metadata(ptr %p) {
  %v = load i32, ptr %p, !range !{i32 1, i32 9}, !invariant.load !{}, !noundef !{}
  %a = bitcast i32 %v to float
  ret float %a
}

; CHECK-LABEL: @to_pointer(
; PLAIN-NEXT: load i64
; INT-PTR-NEXT: %v = load ptr, ptr %p
; INT-PTR-NOT: inttoptr
; INT-PTR: @sink(ptr %v)
; INT-PTR-NOT: inttoptr
; INT-PTR: @sink(ptr %v)
define void @to_pointer(ptr %p, i1 %c) {
  %v = load i64, ptr %p
  br i1 %c, label %left, label %right
left:
  %a = inttoptr i64 %v to ptr
  call void (...) @sink(ptr %a)
  ret void
right:
  %b = inttoptr i64 %v to ptr
  call void (...) @sink(ptr %b)
  ret void
}

; CHECK-LABEL: @to_integer(
; PLAIN-NEXT: load ptr addrspace(3)
; INT-PTR-NEXT: load i32, ptr %p, align 4{{$}}
define i32 @to_integer(ptr %p) {
  %v = load ptr addrspace(3), ptr %p, !align !{i64 8}
  %a = ptrtoint ptr addrspace(3) %v to i32
  ret i32 %a
}

; CHECK-LABEL: @different_users(
; CHECK-NEXT: load i32
; CHECK-NEXT: load i32
define void @different_users(ptr %p) {
  %v = load i32, ptr %p
  %w = load i32, ptr %p
  %a = bitcast i32 %v to float
  %b = bitcast i32 %v to <2 x i16>
  %c = bitcast i32 %w to float
  call void (...) @sink(float %a, <2 x i16> %b, float %c, i32 %w)
  ret void
}

; CHECK-LABEL: @different_spaces(
; CHECK-NEXT: load i64
define void @different_spaces(ptr %p) {
  %v = load i64, ptr %p
  %a = inttoptr i64 %v to ptr
  %b = inttoptr i64 %v to ptr addrspace(1)
  call void (...) @sink(ptr %a, ptr addrspace(1) %b)
  ret void
}

; CHECK-LABEL: @not_plain(
; CHECK-NEXT: load volatile i32
; CHECK-NEXT: load atomic i32
; CHECK-NEXT: load ptr, ptr %error
define void @not_plain(ptr %p, ptr swifterror %error) {
  %v = load volatile i32, ptr %p
  %w = load atomic i32, ptr %p unordered, align 4
  %x = load ptr, ptr %error
  %a = bitcast i32 %v to float
  %again = bitcast i32 %v to float
  %b = bitcast i32 %w to float
  %c = ptrtoint ptr %x to i64
  call void (...) @sink(float %a, float %again, float %b, i64 %c)
  ret void
}

; CHECK-LABEL: @not_bitwise(
; CHECK-NEXT: %narrow = load i32,
; CHECK-NEXT: %opaque = load ptr addrspace(7),
; CHECK-NEXT: %generic = load ptr,
; CHECK-NEXT: %bits = load i4,
; CHECK-NEXT: %tile = load <256 x i32>,
define void @not_bitwise(ptr %p) {
  %narrow = load i32, ptr %p
  %opaque = load ptr addrspace(7), ptr %p
  %generic = load ptr, ptr %p
  %bits = load i4, ptr %p
  %tile = load <256 x i32>, ptr %p
  %a = inttoptr i32 %narrow to ptr
  %b = ptrtoint ptr addrspace(7) %opaque to i64
  %c = addrspacecast ptr %generic to ptr addrspace(1)
  %d = bitcast i4 %bits to <4 x i1>
  %e = bitcast <256 x i32> %tile to x86_amx
  ret void
}
