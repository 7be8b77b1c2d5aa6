; RUN: %opt %amdgpu -passes=spacefold-pad-stack -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %opt %amdgpu -passes=spacefold-pad-stack -S %t.ll | FileCheck %s
; RUN: %opt %amdgpu -passes='spacefold-at-end<before-link>' -opt-bisect-limit=0 -S %s 2>/dev/null | FileCheck %s
; RUN: llc %amdgpu -verify-machineinstrs %t.ll -o /dev/null

target datalayout = "e-p:64:64-p3:32:32-p5:32:32-A5"

declare void @use(ptr)
declare void @use_narrow(ptr addrspace(5))
declare void @llvm.lifetime.start.p5(i64, ptr addrspace(5))

; CHECK-LABEL: @one_based(
; CHECK-NEXT: [[WHOLE:%.*]] = alloca [48 x i8], align 16
; CHECK-NEXT: %array = getelementptr inbounds i8, ptr addrspace(5) [[WHOLE]], i32 16
; CHECK-NEXT: call void @llvm.lifetime.start.p5({{.*}}ptr addrspace(5) [[WHOLE]])
define void @one_based() {
  %array = alloca [8 x i32], align 16, addrspace(5)
  call void @llvm.lifetime.start.p5(i64 32, ptr addrspace(5) %array)
  %before = getelementptr inbounds i8, ptr addrspace(5) %array, i32 -4
  %p = addrspacecast ptr addrspace(5) %before to ptr
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @other_forms(
; CHECK-NEXT: alloca [1056 x i8]
; CHECK: alloca [36 x i8]
; CHECK-NOT: alloca
define void @other_forms(i32 %lowest, i32 %row) {
  %first = alloca [4 x i64], align 8, addrspace(5)
  %second = alloca [8 x i32], align 4, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %first to ptr
  %less = sub i32 0, %lowest
  %p = getelementptr i64, ptr %generic, i32 %less
  call void @use(ptr %p)
  %in_row = getelementptr i32, ptr addrspace(5) %second, i32 %row
  %q = getelementptr i32, ptr addrspace(5) %in_row, i32 -1
  call void @use_narrow(ptr addrspace(5) %q)
  ret void
}

; CHECK-LABEL: @by_index(
; CHECK-NEXT: alloca [40 x i8]
; CHECK: alloca [36 x i8]
; CHECK: alloca [56 x i8]
; CHECK: alloca [36 x i8]
; CHECK-NOT: alloca
define void @by_index(i1 %c, i32 %row) {
  %chosen = alloca [8 x i32], addrspace(5)
  %flagged = alloca [8 x i32], addrspace(5)
  %scaled = alloca [8 x i32], addrspace(5)
  %number = alloca [8 x i32], addrspace(5)
  %choice = select i1 %c, i32 -2, i32 3
  %p = getelementptr i32, ptr addrspace(5) %chosen, i32 %choice
  call void @use_narrow(ptr addrspace(5) %p)
  %flag = sext i1 %c to i32
  %q = getelementptr i32, ptr addrspace(5) %flagged, i32 %flag
  call void @use_narrow(ptr addrspace(5) %q)
  %previous = add i32 %row, -1
  %start = mul i32 %previous, 6
  %r = getelementptr i32, ptr addrspace(5) %scaled, i32 %start
  call void @use_narrow(ptr addrspace(5) %r)
  %generic = addrspacecast ptr addrspace(5) %number to ptr
  %word = ptrtoint ptr %generic to i64
  %less = add i64 %word, -4
  %s = inttoptr i64 %less to ptr
  call void @use(ptr %s)
  ret void
}

; The step is a callee's, as in code that was translated from Fortran.
; CHECK-LABEL: @in_callee(
; CHECK-NEXT: alloca [36 x i8]
; CHECK: %from_second = alloca
; CHECK-NEXT: %only_read = alloca
define void @in_callee() {
  %array = alloca [8 x i32], addrspace(5)
  %from_second = alloca [8 x i32], addrspace(5)
  %only_read = alloca [8 x i32], addrspace(5)
  %p = addrspacecast ptr addrspace(5) %array to ptr
  call void @hands_on(ptr %p)
  %second = getelementptr i32, ptr addrspace(5) %from_second, i32 1
  %q = addrspacecast ptr addrspace(5) %second to ptr
  call void @hands_on(ptr %q)
  %r = addrspacecast ptr addrspace(5) %only_read to ptr
  call i32 @previous(ptr %r)
  ret void
}

define void @hands_on(ptr %p) {
  call void @steps_back(ptr %p)
  call void @hands_on(ptr %p)
  ret void
}

define void @steps_back(ptr %p) {
  %before = getelementptr i32, ptr %p, i32 -1
  call void @use(ptr %before)
  ret void
}

define i32 @previous(ptr %p) {
  %before = getelementptr i32, ptr %p, i32 -1
  %v = load i32, ptr %before
  ret i32 %v
}

; No address is below 0.
; CHECK-LABEL: @walks_down(
; CHECK-NEXT: alloca [36 x i8]
define i1 @walks_down(i32 %i) {
  %array = alloca [8 x i32], addrspace(5)
  %entry = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %previous = getelementptr i32, ptr addrspace(5) %entry, i32 -1
  %more = icmp uge ptr addrspace(5) %previous, %array
  ret i1 %more
}

; CHECK-LABEL: @needs_none(
; CHECK-NEXT: %inside = alloca
; CHECK-NEXT: %accessed = alloca
define void @needs_none(i32 %i) {
  %inside = alloca [8 x i32], addrspace(5)
  %accessed = alloca [8 x i32], addrspace(5)
  %end = getelementptr i32, ptr addrspace(5) %inside, i32 8
  %last = getelementptr i32, ptr addrspace(5) %end, i32 -1
  call void @use_narrow(ptr addrspace(5) %last)
  %before = getelementptr i32, ptr addrspace(5) %accessed, i32 -1
  %entry = getelementptr i32, ptr addrspace(5) %before, i32 %i
  store i32 0, ptr addrspace(5) %entry
  ret void
}

; Its padding goes with an object that moves to the caller's frame, where it may be the first.
; RUN: %opt %amdgpu -passes=spacefold-at-end -S %s | FileCheck %s --check-prefix=MOVED
; MOVED: define internal void @moves(ptr addrspace(5) {{.*}}dereferenceable(260)
define internal void @moves() noinline {
  %array = alloca [64 x i32], align 4, addrspace(5)
  %before = getelementptr i8, ptr addrspace(5) %array, i32 -4
  %p = addrspacecast ptr addrspace(5) %before to ptr
  call void @use(ptr %p)
  ret void
}

define amdgpu_kernel void @caller() {
  %own = alloca [80 x i32], addrspace(5)
  call void @moves()
  call void @llvm.lifetime.start.p5(i64 320, ptr addrspace(5) %own)
  call void @use_narrow(ptr addrspace(5) %own)
  ret void
}
