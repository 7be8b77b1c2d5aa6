; RUN: %opt %nvptx -passes='print<spacefold-accesses>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

; CHECK:      variable @counter, 4 bytes
; CHECK-NEXT:   atomic update at {0}, size 4, certain: atomicrmw @kinds#1
; CHECK-NEXT: variable @listed, 4 bytes
; CHECK-NEXT:   gives up, the address is part of a constant
; CHECK-NEXT: variable @list, 8 bytes
@counter = addrspace(3) global i32 undef
@listed = global i32 0
@list = global ptr @listed

; CHECK-NEXT: argument %0 in @kinds
; CHECK-NEXT:   read at {0}, size at most 15: llvm.memcpy @kinds#5
; CHECK-NEXT: stack %4 in @kinds, 16 bytes
; CHECK-NEXT:   write at {0}, size 16, fill i8 0, certain: llvm.memset @kinds#3
; CHECK-NEXT:   write at {0}, size at most 15, copy of %0: llvm.memcpy @kinds#5
; CHECK-NEXT:   volatile read at {0}, size 2: load @kinds#6
define void @kinds(ptr %0, i64 %1) {
  %3 = atomicrmw add ptr addrspace(3) @counter, i32 1 monotonic
  %4 = alloca [16 x i8]
  call void @llvm.memset.p0.i64(ptr %4, i8 0, i64 16, i1 false)
  %length = and i64 %1, 15
  call void @llvm.memcpy.p0.p0.i64(ptr %4, ptr %0, i64 %length, i1 false)
  %v = load volatile i16, ptr %4
  ret void
}

; CHECK-NEXT: stack %a in @indices, 1024 bytes
; CHECK-NEXT:   read at {12, 100}, size 4: load @indices#5
; CHECK-NEXT:   read at 0..28 by 4, size 4: load @indices#8
; CHECK-NEXT:   read at unknown, size 1: load @indices#10
; CHECK-NEXT:   read at {4, 16}, size 4: load @indices#13
; CHECK-NEXT:   read at 0..792 by 8, size 8: load @indices#17
define void @indices(i1 %c, i64 %i, i32 %lane) {
entry:
  %a = alloca [256 x i32]
  %choice = select i1 %c, i32 2, i32 24
  %sum = add i32 %choice, 1
  %p = getelementptr i32, ptr %a, i32 %sum
  %by_select = load i32, ptr %p
  %bits = and i64 %i, 7
  %q = getelementptr i32, ptr %a, i64 %bits
  %by_bits = load i32, ptr %q
  %r = getelementptr i16, ptr %a, i64 %i
  %overflows = load i8, ptr %r
  %lanes = getelementptr i32, ptr %a, <2 x i64> <i64 1, i64 4>
  %s = extractelement <2 x ptr> %lanes, i32 %lane
  %by_lane = load i32, ptr %s
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %t = getelementptr inbounds i64, ptr %a, i64 %n
  %by_loop = load i64, ptr %t
  %next = add i64 %n, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-NEXT: argument %p in @set_and_step
; CHECK-NEXT:   write at {0}, size 4, value %v, certain: store @set_and_step#1
; CHECK-NEXT:   returned at {4}
define ptr @set_and_step(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  %next = getelementptr inbounds i32, ptr %p, i64 1
  ret ptr %next
}

; CHECK-NEXT: argument %context in @read_through
; CHECK-NEXT:   read at {0}, size 8: load @read_through#1
define i8 @read_through(ptr %context) {
  %p = load ptr, ptr %context
  %v = load i8, ptr %p
  ret i8 %v
}

; CHECK-NEXT: stack %a in @calls, 12 bytes
; CHECK-NEXT:   write at {0}, size 4, value i32 1, certain: store @set_and_step#1 from call @calls#3
; CHECK-NEXT:   write at {4}, size 4, value %x, certain: store @set_and_step#1 from call @calls#4
; CHECK-NEXT:   read at {8}, size 1: load @read_through#2 from call @calls#6
; CHECK-NEXT: stack %context in @calls, 8 bytes
; CHECK-NEXT:   write at {0}, size 8, value %third, certain: store @calls#5
; CHECK-NEXT:   read at {0}, size 8: load @read_through#1 from call @calls#6
define void @calls(i32 %x) {
  %a = alloca [3 x i32]
  %context = alloca ptr
  %second = call ptr @set_and_step(ptr %a, i32 1)
  %third = call ptr @set_and_step(ptr %second, i32 %x)
  store ptr %third, ptr %context
  call i8 @read_through(ptr %context)
  ret void
}

; CHECK-NEXT: argument %p in @escapes
; CHECK-NEXT:   gives up, the address is passed on recursively: call @escapes#1
; CHECK-NEXT: stack %half_read in @escapes, 1 bytes
; CHECK-NEXT:   gives up, the address is stored where it cannot be followed: store @escapes#4
; CHECK-NEXT: stack %slot in @escapes, 8 bytes
; CHECK-NEXT:   write at {0}, size 8, value %half_read, certain: store @escapes#4
; CHECK-NEXT:   read at {0}, size 4: load @escapes#5
define void @escapes(ptr %p) {
  call void @escapes(ptr %p)
  %half_read = alloca i8
  %slot = alloca ptr
  store ptr %half_read, ptr %slot
  %half = load i32, ptr %slot
  ret void
}
