; RUN: %opt %nvptx -passes=spacefold-forward -S %s | FileCheck %s
; REQUIRES: llvm22+

declare void @unknown(ptr)
declare void @look(ptr nocapture readonly)
declare void @touch(ptr nocapture)
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)

; CHECK-LABEL: @last_write_wins(
; CHECK-NEXT: ret i32 %x
define i32 @last_write_wins(i32 %x) {
  %a = alloca [2 x i32]
  call void @llvm.lifetime.start.p0(ptr %a)
  %second = getelementptr inbounds i32, ptr %a, i64 1
  store i32 1, ptr %a
  store i32 %x, ptr %a
  store i32 2, ptr %second
  %v = load i32, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i32 %v
}

; The write behind the phi may be anywhere. "No offset yet" would let the 7 through.
; CHECK-LABEL: @phi_of_unknown_offsets(
; CHECK: store i8 7
; CHECK: store i8 9
; CHECK-NEXT: %v = load i8, ptr %a
define i8 @phi_of_unknown_offsets(i1 %c, i64 %i, i64 %j) {
  %a = alloca [64 x i8]
  store i8 7, ptr %a
  br i1 %c, label %one, label %other
one:
  %p = getelementptr i8, ptr %a, i64 %i
  br label %both
other:
  %q = getelementptr inbounds i8, ptr %a, i64 %j
  br label %both
both:
  %either = phi ptr [ %p, %one ], [ %q, %other ]
  store i8 9, ptr %either
  %v = load i8, ptr %a
  ret i8 %v
}

; CHECK-LABEL: @other_field_of_each_element(
; CHECK-NEXT: ret i32 %x
define i32 @other_field_of_each_element(i32 %x, i32 %y, i64 %i) {
  %a = alloca [8 x { i32, i32 }]
  %key = getelementptr inbounds { i32, i32 }, ptr %a, i64 0, i32 0
  store i32 %x, ptr %key
  %index = and i64 %i, 6
  %skipped = or i64 %index, 1
  %value = getelementptr inbounds { i32, i32 }, ptr %a, i64 %skipped, i32 1
  store i32 %y, ptr %value
  %v = load i32, ptr %key
  ret i32 %v
}

; CHECK-LABEL: @written_on_one_path(
; CHECK: %first = load i32
; CHECK-NEXT: add i32 %first, %x
define i32 @written_on_one_path(i1 %c, i32 %x) {
  %a = alloca [2 x i32]
  %b = getelementptr inbounds i32, ptr %a, i64 1
  store i32 %x, ptr %a
  store i32 %x, ptr %b
  br i1 %c, label %write, label %join
write:
  store i32 0, ptr %a
  br label %join
join:
  %first = load i32, ptr %a
  %second = load i32, ptr %b
  %sum = add i32 %first, %second
  ret i32 %sum
}

; CHECK-LABEL: @written_later_in_loop(
; CHECK: %v = load i32
define i32 @written_later_in_loop(i32 %n) {
  %a = alloca i32
  store i32 0, ptr %a
  br label %loop
loop:
  %v = load i32, ptr %a
  %next = add i32 %v, 1
  store i32 %next, ptr %a
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}

; CHECK-LABEL: @sibling_branch(
; CHECK: ret i32 2
; CHECK: ret i32 1
define i32 @sibling_branch(i1 %c) {
  %a = alloca i32
  store i32 1, ptr %a
  br i1 %c, label %one, label %other
one:
  store i32 2, ptr %a
  %u = load i32, ptr %a
  ret i32 %u
other:
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @parts_of_wider_writes(
; CHECK: store i32 -1, ptr %out
; CHECK-NEXT: store i16 4660, ptr %out
; CHECK-NEXT: %across = load i64
define void @parts_of_wider_writes(ptr %out) {
  %a = alloca [4 x i32]
  call void @llvm.memset.p0.i64(ptr %a, i8 255, i64 16, i1 false)
  %at4 = getelementptr inbounds i8, ptr %a, i64 4
  %at6 = getelementptr inbounds i8, ptr %a, i64 6
  %at8 = getelementptr inbounds i8, ptr %a, i64 8
  store i32 u0x12345678, ptr %at4
  %filled = load i32, ptr %at8
  store i32 %filled, ptr %out
  %high = load i16, ptr %at6
  store i16 %high, ptr %out
  %across = load i64, ptr %a
  store i64 %across, ptr %out
  ret void
}

; CHECK-LABEL: @same_value_out_of_step(
; CHECK: %v = load i32
define i32 @same_value_out_of_step(i64 %i) {
  %a = alloca [4 x i32]
  store i32 7, ptr %a
  %p = getelementptr inbounds i8, ptr %a, i64 %i
  store i32 7, ptr %p, align 1
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @same_value_in_step(
; CHECK-NEXT: ret i32 7
define i32 @same_value_in_step(i64 %i) {
  %a = alloca [4 x i32]
  store i32 7, ptr %a
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 7, ptr %p
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @may_be_another_object(
; CHECK: store i32 7, ptr %a
; CHECK: store i32 8, ptr %q
; CHECK: %v = load i32, ptr %p
define i32 @may_be_another_object(i1 %c, ptr %other) {
  %a = alloca i32
  %b = alloca i32
  store i32 7, ptr %a
  %q = select i1 %c, ptr %b, ptr %other
  store i32 8, ptr %q
  %p = select i1 %c, ptr %a, ptr %other
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @given_to_declarations(
; CHECK: %e = load i32, ptr %escaped
; CHECK-NEXT: %t = load i32, ptr %touched
; CHECK-NEXT: add i32 %e, 3
define i32 @given_to_declarations() {
  %escaped = alloca i32
  %touched = alloca i32
  %seen = alloca i32
  call void @unknown(ptr %escaped)
  store i32 1, ptr %escaped
  store i32 2, ptr %touched
  store i32 3, ptr %seen
  call void @touch(ptr %touched)
  call void @look(ptr %seen)
  %e = load i32, ptr %escaped
  %t = load i32, ptr %touched
  %s = load i32, ptr %seen
  %sum = add i32 %e, %s
  %all = add i32 %sum, %t
  ret i32 %all
}

; CHECK-LABEL: @volatile_and_atomic(
; CHECK: store i32 1, ptr %a
; CHECK-NEXT: %u = load volatile i32
; CHECK-NEXT: %v = load atomic i32
; CHECK-NEXT: store volatile i32 2, ptr %b
; CHECK-NEXT: %w = load i32
; CHECK-NEXT: store volatile i32 3, ptr %unread
define i32 @volatile_and_atomic() {
  %a = alloca i32
  %b = alloca i32
  %unread = alloca i32
  store i32 1, ptr %a
  %u = load volatile i32, ptr %a
  %v = load atomic i32, ptr %a monotonic, align 4
  store volatile i32 2, ptr %b
  %w = load i32, ptr %b
  store volatile i32 3, ptr %unread
  %sum = add i32 %v, %w
  ret i32 %sum
}

; CHECK-LABEL: @through_a_kept_pointer(
; CHECK-NEXT: ret i32 %x
define i32 @through_a_kept_pointer(i32 %x) {
  %a = alloca i32
  %slot = alloca ptr
  store ptr %a, ptr %slot
  store i32 1, ptr %a
  %p = load ptr, ptr %slot
  store i32 %x, ptr %p
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @heap(
; CHECK-NEXT: %sum = add i32 %x, 0
; CHECK-NEXT: ret i32 %sum
define i32 @heap(i32 %x) {
  %block = call ptr @malloc(i64 4)
  %zeros = call ptr @calloc(i64 2, i64 4)
  store i32 %x, ptr %block
  %u = load i32, ptr %block
  %v = load i32, ptr %zeros
  call void @free(ptr %block)
  %sum = add i32 %u, %v
  ret i32 %sum
}

; CHECK-LABEL: @only_written_by_a_cursor(
; CHECK-NOT: {{alloca|store|getelementptr}}
; CHECK: ret void
define void @only_written_by_a_cursor(i32 %n) {
entry:
  %a = alloca [64 x i32]
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %count, %loop ]
  %cursor = phi ptr [ %a, %entry ], [ %next, %loop ]
  store i32 %i, ptr %cursor
  %next = getelementptr inbounds i32, ptr %cursor, i64 1
  %count = add i32 %i, 1
  %more = icmp ult i32 %count, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Memory that was never written is undefined, but not poison.
; CHECK-LABEL: @poison_lane(
; CHECK: %v = load <2 x i32>
define <2 x i32> @poison_lane(i1 %c) {
  %a = alloca <2 x i32>
  br i1 %c, label %write, label %join
write:
  store <2 x i32> <i32 1, i32 poison>, ptr %a
  br label %join
join:
  %v = load <2 x i32>, ptr %a
  ret <2 x i32> %v
}

; CHECK-LABEL: @left_alone(
; CHECK: %v = load i32
define i32 @left_alone() noinline optnone {
  %a = alloca i32
  store i32 1, ptr %a
  %v = load i32, ptr %a
  ret i32 %v
}

; The low byte of the kept pointer is overwritten, so it comes back with another offset.
; CHECK-LABEL: @kept_pointer_is_changed(
; CHECK: %v = load i32
define i32 @kept_pointer_is_changed() {
  %a = alloca [2 x i32], align 256
  %slot = alloca ptr
  %second = getelementptr inbounds i32, ptr %a, i64 1
  store i32 1, ptr %second
  store ptr %a, ptr %slot
  store i8 4, ptr %slot
  %p = load ptr, ptr %slot
  store i32 2, ptr %p
  %v = load i32, ptr %second
  ret i32 %v
}
