; What must be known of a source, and where, before its address can stand for the copy's.
; RUN: %opt -passes=spacefold-copies -S %s | FileCheck %s

@words = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
@short = external constant [2 x i32], align 4
@optional = extern_weak constant [4 x i32], align 4

; Each iteration has an object of its own.
; CHECK-LABEL: @alloca_in_a_loop(
; CHECK:       %copy = alloca
define i1 @alloca_in_a_loop(i1 %more) {
entry:
  %other = alloca i8
  br label %loop
loop:
  %last = phi ptr [ undef, %entry ], [ %copy, %loop ]
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @words, i64 16, i1 false)
  %same = icmp eq ptr %last, %copy
  br i1 %more, label %loop, label %done
done:
  ret i1 %same
}

define internal void @ignores(ptr noundef dereferenceable(16) %p) {
  ret void
}

; The source may be null on the path that does not copy it.
; CHECK-LABEL: @handed_on_before_it_is_shown_to_exist(
; CHECK:       %copy = alloca
define void @handed_on_before_it_is_shown_to_exist(i1 %c) {
entry:
  %copy = alloca [4 x i32], align 4
  call void @ignores(ptr %copy)
  br i1 %c, label %fill, label %done
fill:
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @optional, i64 16, i1 false)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @compared_before_it_is_shown_to_exist(
; CHECK:       %copy = alloca
define i1 @compared_before_it_is_shown_to_exist(ptr noalias readonly %given, i1 %c, i64 %n) {
entry:
  %copy = alloca [4 x i32], align 4
  %end = getelementptr inbounds i32, ptr %copy, i64 %n
  %empty = icmp eq ptr %end, %copy
  br i1 %c, label %fill, label %done
fill:
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %given, i64 16, i1 false)
  br label %done
done:
  ret i1 %empty
}

; CHECK-LABEL: @compared_after_that(
; CHECK-NOT:   alloca
; CHECK:       icmp eq ptr %end, %given
define i1 @compared_after_that(ptr noalias readonly %given, i64 %n) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %given, i64 16, i1 false)
  %end = getelementptr inbounds i32, ptr %copy, i64 %n
  %empty = icmp eq ptr %end, %copy
  ret i1 %empty
}

; The object would start before its source, where the address may wrap.
; CHECK-LABEL: @compared_outside_the_source(
; CHECK-NEXT:  alloca
define i1 @compared_outside_the_source(i64 %n) {
  %copy = alloca [4 x i32], align 4
  %half = getelementptr inbounds i8, ptr %copy, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %half, ptr @short, i64 8, i1 false)
  %p = getelementptr inbounds i32, ptr %copy, i64 %n
  %before = icmp ult ptr %p, %half
  ret i1 %before
}

; The store leaves the padding undef, and the caller's may be poison.
; CHECK-LABEL: @padding_is_not_copied(
; CHECK-NEXT:  alloca
define i8 @padding_is_not_copied(ptr noalias readonly %given, i64 %i) {
  %copy = alloca [2 x { i8, i32 }], align 4
  %all = load [2 x { i8, i32 }], ptr %given
  store [2 x { i8, i32 }] %all, ptr %copy
  %p = getelementptr inbounds i8, ptr %copy, i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}

; The caller may change the bytes later, so the load is no longer invariant.
; CHECK-LABEL: @no_padding(
; CHECK-NEXT:  %p = getelementptr inbounds i8, ptr %given, i64 %i
; CHECK-NEXT:  load i8, ptr %p, align 1{{$}}
define i8 @no_padding(ptr noalias readonly %given, i64 %i) {
  %copy = alloca [2 x { float, i32 }], align 4
  %all = load [2 x { float, i32 }], ptr %given
  store [2 x { float, i32 }] %all, ptr %copy
  %p = getelementptr inbounds i8, ptr %copy, i64 %i
  %v = load i8, ptr %p, !invariant.load !{}
  ret i8 %v
}

; A lane that the vector lacks is poison, and shows nothing of the bytes after the vector.
; CHECK-LABEL: @lane_out_of_range(
; CHECK-NEXT:  alloca
define <4 x i32> @lane_out_of_range(ptr noalias readonly %given) {
  %copy = alloca [4 x i32], align 4
  %last = getelementptr inbounds i8, ptr %copy, i64 12
  %lanes = load <3 x i32>, ptr %given, align 4
  %beyond = extractelement <3 x i32> %lanes, i32 3
  store <3 x i32> %lanes, ptr %copy, align 4
  store i32 %beyond, ptr %last
  %all = load <4 x i32>, ptr %copy, align 4
  ret <4 x i32> %all
}

define internal swiftcc void @never_throws(ptr swifterror %error) {
  ret void
}

; CHECK-LABEL: @swift_error_slot(
; CHECK-NEXT:  alloca swifterror
define void @swift_error_slot() {
  %slot = alloca swifterror ptr
  store ptr null, ptr %slot
  call swiftcc void @never_throws(ptr swifterror %slot)
  ret void
}
