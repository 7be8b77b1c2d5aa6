; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold-propagate %s | llc -mcpu=sm_90 -filetype=null
; Spaces pass into and out of calls, and a helper gets a body for each combination of them.

@tile = internal addrspace(3) global [8 x i32] undef

; CHECK-LABEL: define ptx_kernel void @results(
; CHECK: store i32 1, ptr addrspace(3)
; CHECK: store i32 2, ptr addrspace(1)
; CHECK: store i32 3, ptr addrspace(3)
; CHECK: store i32 4, ptr addrspace(1)
define ptx_kernel void @results(ptr %global) {
  %shared = call ptr @same(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  store i32 1, ptr %shared
  %again = call ptr @same(ptr %global)
  store i32 2, ptr %again
  %first = insertvalue { ptr, [1 x ptr] } poison, ptr %global, 0
  %both = insertvalue { ptr, [1 x ptr] } %first, ptr %shared, 1, 0
  %swapped = call { ptr, ptr } @swap({ ptr, [1 x ptr] } %both)
  %left = extractvalue { ptr, ptr } %swapped, 0
  store i32 3, ptr %left
  %right = extractvalue { ptr, ptr } %swapped, 1
  store i32 4, ptr %right
  ret void
}

define internal ptr @same(ptr %p) {
  ret ptr %p
}

; CHECK-LABEL: define internal { ptr, ptr } @swap(
; CHECK: store i32 5, ptr addrspace(3)
define internal { ptr, ptr } @swap({ ptr, [1 x ptr] } %pair) {
  %a = extractvalue { ptr, [1 x ptr] } %pair, 0
  %b = extractvalue { ptr, [1 x ptr] } %pair, 1, 0
  store i32 5, ptr %b
  %first = insertvalue { ptr, ptr } poison, ptr %b, 0
  %both = insertvalue { ptr, ptr } %first, ptr %a, 1
  ret { ptr, ptr } %both
}

; Equal combinations share a body.
; CHECK-LABEL: define ptx_kernel void @combinations(
; CHECK: [[TILE:%.*]] = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile,
; CHECK: call void @[[TO_SHARED:move[.a-z0-9]*]](ptr addrspace(3) [[TILE]], ptr addrspace(1)
; CHECK: [[TILE:%.*]] = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile,
; CHECK: call void @[[TO_GLOBAL:move[.a-z0-9]*]](ptr addrspace(1) %{{.*}}, ptr addrspace(3) [[TILE]])
; CHECK: [[TILE:%.*]] = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile,
; CHECK: call void @[[TO_SHARED]](ptr addrspace(3) [[TILE]], ptr addrspace(1)
define ptx_kernel void @combinations(ptr %a, ptr %b) {
  call void @move(ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %a)
  call void @move(ptr %a, ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @move(ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %b)
  ret void
}

define internal void @move(ptr %to, ptr %from) {
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret void
}

; The arguments change places at each level, so the two bodies call each other.
; CHECK-LABEL: define ptx_kernel void @recursion(
; CHECK: call void @alternate
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s --check-prefix=RECURSIVE --implicit-check-not='store i32 6'
; RECURSIVE-DAG: store i32 6, ptr addrspace(1)
; RECURSIVE-DAG: store i32 6, ptr addrspace(3)
define ptx_kernel void @recursion(ptr %global, i32 %depth) {
  call void @alternate(ptr %global, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %depth)
  ret void
}

define internal void @alternate(ptr %now, ptr %next, i32 %depth) {
  store i32 6, ptr %now
  %done = icmp eq i32 %depth, 0
  br i1 %done, label %exit, label %again
again:
  %less = sub i32 %depth, 1
  call void @alternate(ptr %next, ptr %now, i32 %less)
  br label %exit
exit:
  ret void
}
