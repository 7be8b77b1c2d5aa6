; The ways of copying and of reading, each beside a near miss.
; RUN: %opt %amdgpu -passes=spacefold-copies -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %amdgpu %t.ll -o /dev/null

@a = external addrspace(4) constant [16 x i32], align 4
@b = external addrspace(4) constant [16 x i32], align 4
@rows = external addrspace(4) constant [8 x [16 x i32]], align 4

; CHECK-LABEL: @scalar_run(
; CHECK-NEXT:  %p = getelementptr inbounds i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @a, i64 8), i32 %i
; CHECK-NEXT:  load i32, ptr addrspace(4) %p
define i32 @scalar_run(i32 %i) {
  %copy = alloca [2 x i32], align 4, addrspace(5)
  %second = getelementptr inbounds i8, ptr addrspace(5) %copy, i32 4
  %x = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @a, i64 8)
  %y = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @a, i64 12)
  store i32 %x, ptr addrspace(5) %copy
  store i32 %y, ptr addrspace(5) %second
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @scalar_run_swapped(
; CHECK-NEXT:  alloca
define i32 @scalar_run_swapped(i32 %i) {
  %copy = alloca [2 x i32], align 4, addrspace(5)
  %second = getelementptr inbounds i8, ptr addrspace(5) %copy, i32 4
  %x = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @a, i64 8)
  %y = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @a, i64 12)
  store i32 %y, ptr addrspace(5) %copy
  store i32 %x, ptr addrspace(5) %second
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @copy_of_a_copy(
; CHECK-NEXT:  %p = getelementptr inbounds i32, ptr addrspace(4) @a, i32 %i
define i32 @copy_of_a_copy(i32 %i) {
  %second = alloca [16 x i32], align 4, addrspace(5)
  %first = alloca [16 x i32], align 4, addrspace(5)
  %all = load [16 x i32], ptr addrspace(4) @a
  store [16 x i32] %all, ptr addrspace(5) %first
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) %second, ptr addrspace(5) %first, i64 64, i1 false)
  %p = getelementptr inbounds i32, ptr addrspace(5) %second, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @copied_by_a_loop(
; CHECK-NOT:   alloca
; CHECK:       %p = getelementptr inbounds i32, ptr addrspace(4) %given, i32 %i
define amdgpu_kernel void @copied_by_a_loop(ptr addrspace(4) byref([16 x i32]) align 4 %given, ptr addrspace(1) %out, i32 %i) {
entry:
  %copy = alloca [16 x i32], align 4, addrspace(5)
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i32 %j to i64
  %from = getelementptr inbounds i32, ptr addrspace(4) %given, i64 %wide
  %to = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %j
  %x = load i32, ptr addrspace(4) %from
  store i32 %x, ptr addrspace(5) %to
  %next = add i32 %j, 1
  %more = icmp ult i32 %next, 16
  br i1 %more, label %loop, label %done
done:
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @row_chosen_at_run_time(
; CHECK-NOT:   alloca
; CHECK:       %p = getelementptr inbounds i32, ptr addrspace(4) %row, i32 %i
define i32 @row_chosen_at_run_time(i32 %r, i32 %i) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %copy to ptr
  %row = getelementptr inbounds [16 x i32], ptr addrspace(4) @rows, i32 %r
  call void @llvm.memcpy.p0.p4.i64(ptr %generic, ptr addrspace(4) align 4 %row, i64 64, i1 false)
  %p = getelementptr inbounds i32, ptr %generic, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; The load sees the row of the iteration before.
; CHECK-LABEL: @row_of_the_last_iteration(
; CHECK:       alloca
define i32 @row_of_the_last_iteration(i32 %i) {
entry:
  %copy = alloca [16 x i32], align 4, addrspace(5)
  br label %loop
loop:
  %r = phi i32 [ 0, %entry ], [ %next, %loop ]
  %row = getelementptr inbounds [16 x i32], ptr addrspace(4) @rows, i32 %r
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) align 4 %row, i64 64, i1 false)
  %next = add i32 %r, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}

; CHECK-LABEL: @two_copies(
; CHECK-NEXT:  %either = select i1 %c, ptr addrspace(4) @a, ptr addrspace(4) @b
define i32 @two_copies(i1 %c, i32 %i) {
  %x = alloca [16 x i32], align 4, addrspace(5)
  %y = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %x, ptr addrspace(4) @a, i64 64, i1 false)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %y, ptr addrspace(4) @b, i64 64, i1 false)
  %either = select i1 %c, ptr addrspace(5) %x, ptr addrspace(5) %y
  %p = getelementptr inbounds i32, ptr addrspace(5) %either, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @a_copy_or_a_copy_of_a_copy(
; CHECK-NEXT:  %either = select i1 %c, ptr addrspace(4) @a, ptr addrspace(4) @b
define i32 @a_copy_or_a_copy_of_a_copy(i1 %c) {
  %x = alloca [16 x i32], align 4, addrspace(5)
  %first = alloca [16 x i32], align 4, addrspace(5)
  %y = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %x, ptr addrspace(4) @a, i64 64, i1 false)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %first, ptr addrspace(4) @b, i64 64, i1 false)
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) %y, ptr addrspace(5) %first, i64 64, i1 false)
  %either = select i1 %c, ptr addrspace(5) %x, ptr addrspace(5) %y
  %v = load i32, ptr addrspace(5) %either
  ret i32 %v
}

; CHECK-LABEL: @two_copies_compared(
; CHECK-NEXT:  alloca
; CHECK-NEXT:  alloca
define i1 @two_copies_compared(i1 %c) {
  %x = alloca [16 x i32], align 4, addrspace(5)
  %y = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %x, ptr addrspace(4) @a, i64 64, i1 false)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %y, ptr addrspace(4) @a, i64 64, i1 false)
  %either = select i1 %c, ptr addrspace(5) %x, ptr addrspace(5) %y
  %same = icmp eq ptr addrspace(5) %either, %x
  ret i1 %same
}

; CHECK-LABEL: @compared_with_a_stranger(
; CHECK-NEXT:  alloca
define i1 @compared_with_a_stranger(ptr %other) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %generic = addrspacecast ptr addrspace(5) %copy to ptr
  %same = icmp eq ptr %generic, %other
  ret i1 %same
}

; CHECK-LABEL: @cursor(
; CHECK-NOT:   alloca
; CHECK:       phi ptr addrspace(4) [ @a, %entry ], [ %next, %loop ]
; CHECK:       icmp ult ptr addrspace(4) %next, %end
define i32 @cursor(i32 %n) {
entry:
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %end = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %n
  br label %loop
loop:
  %at = phi ptr addrspace(5) [ %copy, %entry ], [ %next, %loop ]
  %v = load i32, ptr addrspace(5) %at
  %next = getelementptr inbounds i32, ptr addrspace(5) %at, i32 1
  %more = icmp ult ptr addrspace(5) %next, %end
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}

; In 32 bits, an index of 0x40000001 reads the second element.
; CHECK-LABEL: @offset_may_wrap(
; CHECK-NEXT:  alloca
define i32 @offset_may_wrap(i32 %i) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %p = getelementptr i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @vector_load_claims_less(
; CHECK:       load <4 x i32>, ptr addrspace(4) %p, align 4
define <4 x i32> @vector_load_claims_less(i32 %i) {
  %copy = alloca [16 x i32], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %p = getelementptr inbounds <4 x i32>, ptr addrspace(5) %copy, i32 %i
  %v = load <4 x i32>, ptr addrspace(5) %p, align 16
  ret <4 x i32> %v
}

; CHECK-LABEL: @changed_field(
; CHECK-NEXT:  %copy.field = alloca i32
; CHECK-NEXT:  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) align 4 %copy.field, ptr addrspace(4) align 4 [[FIELD:getelementptr inbounds (nuw )?\(i8, ptr addrspace\(4\) @a, i64 12\)]], i64 4,
; CHECK:       store i32 %x, ptr addrspace(5) %copy.field
; CHECK:       [[OLD:%.*]] = load i32, ptr addrspace(4) %p
; CHECK-NEXT:  [[NEW:%.*]] = load i32, ptr addrspace(5) %copy.field
; CHECK-NEXT:  [[HITS:%.*]] = icmp eq ptr addrspace(4) %p, [[FIELD]]
; CHECK-NEXT:  %v = select i1 [[HITS]], i32 [[NEW]], i32 [[OLD]]
; CHECK-NEXT:  %w = load i32, ptr addrspace(5) %copy.field
define i32 @changed_field(i32 %x, i32 %i) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %field = getelementptr inbounds i8, ptr addrspace(5) %copy, i32 12
  store i32 %x, ptr addrspace(5) %field
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  %w = load i32, ptr addrspace(5) %field
  %sum = add i32 %v, %w
  ret i32 %sum
}

; CHECK-LABEL: @changed_field_read_in_part(
; CHECK-NEXT:  %copy = alloca [16 x i32]
define i64 @changed_field_read_in_part(i32 %x, i32 %i) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  store i32 %x, ptr addrspace(5) %copy
  %p = getelementptr inbounds i64, ptr addrspace(5) %copy, i32 %i
  %v = load i64, ptr addrspace(5) %p, align 4
  ret i64 %v
}

; CHECK-LABEL: @changed_anywhere(
; CHECK-NEXT:  %copy = alloca [16 x i32]
define i32 @changed_anywhere(i32 %j, i32 %i) {
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  %q = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %j
  store i32 0, ptr addrspace(5) %q
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @unreachable_users(
; CHECK-NOT:   alloca
; CHECK:       phi ptr addrspace(4) [ @a, %entry ], [ poison, %orphan ]
define i32 @unreachable_users() {
entry:
  %copy = alloca [16 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @a, i64 64, i1 false)
  br label %use
orphan:
  %self = select i1 true, ptr addrspace(5) %self, ptr addrspace(5) %copy
  store i32 1, ptr addrspace(5) %self
  br label %use
use:
  %p = phi ptr addrspace(5) [ %copy, %entry ], [ %self, %orphan ]
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}
