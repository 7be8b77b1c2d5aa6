; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; An indirect call becomes direct if all its targets are known. The originals stay for whoever has their address.

@tile = internal addrspace(3) global i32 undef
@vtable = internal addrspace(1) constant [2 x ptr] [ptr @one, ptr @two]

; CHECK-LABEL: define internal void @one(ptr %p)
; CHECK-NEXT: store i32 1, ptr %p
define internal void @one(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define internal void @two(ptr %p) {
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @virtual(
; CHECK-NOT: icmp
; CHECK: [[TILE:%.*]] = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile,
; CHECK-NEXT: call void @two.private(ptr addrspace(3) [[TILE]])
; CHECK-NEXT: ret void
define ptx_kernel void @virtual() {
  %object = alloca ptr
  call void @construct(ptr %object)
  %methods = load ptr, ptr %object
  %slot = getelementptr inbounds ptr, ptr %methods, i64 1
  %method = load ptr, ptr %slot
  call void %method(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

define internal void @construct(ptr %object) {
  store ptr addrspacecast (ptr addrspace(1) @vtable to ptr), ptr %object
  ret void
}

; CHECK-LABEL: @either(
; CHECK: icmp eq ptr {{.*}}%callee, {{.*}}@one
; CHECK-DAG: call void @one.private(ptr addrspace(3) %
; CHECK-DAG: call void @two.private(ptr addrspace(3) %
define ptx_kernel void @either(i1 %c) {
  %callee = select i1 %c, ptr @one, ptr @two
  call void %callee(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

; CHECK-LABEL: @one_may_be_unknown(
; CHECK: call void %callee(
define ptx_kernel void @one_may_be_unknown(i1 %c, ptr %other) {
  %callee = select i1 %c, ptr @one, ptr %other
  call void %callee(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

; The kernel's target is known, but not that of other callers of the same body.
; CHECK-LABEL: define void @apply(
; CHECK-NEXT: call void %callee(
define void @apply(ptr %callee) {
  call void %callee(ptr null)
  ret void
}

define ptx_kernel void @applies() {
  call void @apply(ptr @one)
  ret void
}

; CHECK-LABEL: @cannot_be_duplicated(
; CHECK: call void %callee(
define ptx_kernel void @cannot_be_duplicated(i1 %c) {
  %callee = select i1 %c, ptr @one, ptr @two
  call void %callee(ptr addrspacecast (ptr addrspace(3) @tile to ptr)) noduplicate
  ret void
}

; CHECK-LABEL: @through_another_space(
; CHECK: icmp eq ptr addrspace(1) %cast, addrspacecast (ptr @one to ptr addrspace(1))
; CHECK: call void @one.private(ptr addrspace(3)
; CHECK: call void @two.private(ptr addrspace(3)
define ptx_kernel void @through_another_space(i1 %c) {
  %callee = select i1 %c, ptr @one, ptr @two
  %bits = ptrtoint ptr %callee to i64
  %cast = inttoptr i64 %bits to ptr addrspace(1)
  call addrspace(1) void %cast(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

; CHECK-LABEL: define internal void @one.private(ptr addrspace(3) %p)
; CHECK-NEXT: store i32 1, ptr addrspace(3) %p
