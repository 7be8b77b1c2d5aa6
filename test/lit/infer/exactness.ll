; A user that can see an invalid address moves only if the narrow pointer stands for the generic one exactly.
; RUN: %opt %amdgpu -passes=spacefold-infer -S %s | FileCheck %s --check-prefixes=CHECK,GCN
; RUN: %opt %nvptx -passes=spacefold-infer -S %s | FileCheck %s --check-prefixes=CHECK,PTX

@tile = addrspace(3) global [16 x i32] poison
declare void @escape(ptr)

; Programs walk down to the place before an array, which in 32 bits may lie above it.
; CHECK-LABEL: @may_step_back(
; CHECK: icmp eq ptr addrspace(3)
; CHECK: icmp ult ptr %
define void @may_step_back(i64 %i, i64 %j) {
  %p = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %q = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %j
  %same = icmp eq ptr %p, %q
  %below = icmp ult ptr %p, %q
  ret void
}

; CHECK-LABEL: @steps_forward(
; CHECK: icmp eq ptr addrspace(3)
; CHECK: icmp ult ptr addrspace(3)
; CHECK: icmp slt ptr %
define void @steps_forward(i16 %first, i16 %second) {
  %i = zext i16 %first to i64
  %j = zext i16 %second to i64
  %p = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %q = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %j
  %same = icmp eq ptr %p, %q
  %below = icmp ult ptr %p, %q
  %signed = icmp slt ptr %p, %q
  ret void
}

; Offsets that differ by 2^32 are equal in 32 bits.
; CHECK-LABEL: @may_leave_the_window(
; CHECK: icmp eq ptr %p,
define i1 @may_leave_the_window(i64 %i) {
  %p = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %same = icmp eq ptr %p, addrspacecast (ptr addrspace(3) @tile to ptr)
  ret i1 %same
}

; Null sorts first in the generic space, and last in LDS.
; CHECK-LABEL: @may_be_null(
; CHECK: icmp eq ptr addrspace(3) %a, %b
; CHECK: icmp ult ptr %p, %q
; GCN: icmp ne ptr addrspace(3) %a, addrspacecast (ptr null to ptr addrspace(3))
; PTX: icmp ne ptr %p, null
define void @may_be_null(ptr addrspace(3) %a, ptr addrspace(3) %b) {
  %p = addrspacecast ptr addrspace(3) %a to ptr
  %q = addrspacecast ptr addrspace(3) %b to ptr
  %same = icmp eq ptr %p, %q
  %below = icmp ult ptr %p, %q
  %present = icmp ne ptr %p, null
  ret void
}

; CHECK-LABEL: @two_spaces(
; CHECK: icmp eq ptr %p, %q
define i1 @two_spaces(ptr addrspace(3) %a, ptr addrspace(5) %b) {
  %p = addrspacecast ptr addrspace(3) %a to ptr
  %q = addrspacecast ptr addrspace(5) %b to ptr
  %same = icmp eq ptr %p, %q
  ret i1 %same
}

; Global memory keeps its bits, so any comparison moves.
; CHECK-LABEL: @same_bits(
; CHECK: icmp slt ptr addrspace(1)
define i1 @same_bits(ptr addrspace(1) %g, i64 %i) {
  %p = addrspacecast ptr addrspace(1) %g to ptr
  %q = getelementptr i8, ptr %p, i64 %i
  %less = icmp slt ptr %p, %q
  ret i1 %less
}

; CHECK-LABEL: @cast_back(
; CHECK: [[BACK:%.*]] = addrspacecast ptr addrspace(3) %p to ptr
; CHECK: store i32 1, ptr addrspace(3) %p
; CHECK: call void @escape(ptr [[BACK]])
define void @cast_back(i16 %index) {
  %i = zext i16 %index to i64
  %p = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  store i32 1, ptr %p
  call void @escape(ptr %p)
  ret void
}

; The access moves, and the pointer that may be out of bounds is still computed in the generic space.
; CHECK-LABEL: @no_cast_back(
; CHECK: %before = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
; CHECK: store i32 1, ptr addrspace(3)
; CHECK: call void @escape(ptr %before)
define void @no_cast_back(i64 %i) {
  %before = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %p = getelementptr i32, ptr %before, i64 1
  store i32 1, ptr %p
  call void @escape(ptr %before)
  ret void
}

; A small step from an address that has been accessed stays in the window.
; CHECK-LABEL: @step_after_access(
; CHECK: icmp ult ptr addrspace(3)
define i1 @step_after_access(i64 %i) {
  %p = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  store i32 1, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  %more = icmp ult ptr %next, getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 16)
  ret i1 %more
}

; Not wrapping in 64 bits says nothing of 32.
; CHECK-LABEL: @wrap_flags(
; CHECK: %p = getelementptr i8, ptr addrspace(3) %a, i64 %i
define void @wrap_flags(ptr addrspace(3) %a, i64 %i) {
  %generic = addrspacecast ptr addrspace(3) %a to ptr
  %p = getelementptr nuw i8, ptr %generic, i64 %i
  store i8 0, ptr %p
  ret void
}

; CHECK-LABEL: @masks(
; CHECK: store i32 1, ptr addrspace(3) %aligned
; CHECK: store i32 2, ptr %anywhere
define void @masks(i64 %mask) {
  %aligned = call ptr @llvm.ptrmask.p0.i64(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 -16)
  %anywhere = call ptr @llvm.ptrmask.p0.i64(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %mask)
  store i32 1, ptr %aligned
  store i32 2, ptr %anywhere
  ret void
}
