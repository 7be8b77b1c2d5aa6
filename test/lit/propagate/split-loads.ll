; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; A load of a phi of different spaces is made on each path, if that is the same load.

@tile = internal addrspace(3) global i32 undef

; CHECK-LABEL: @split(
; CHECK: left:
; CHECK-NEXT: %[[SHARED:.*]] = load i32, ptr addrspace(3) @tile
; CHECK: right:
; CHECK-NEXT: %[[GLOBAL:.*]] = load i32, ptr addrspace(1)
; CHECK: %value = phi i32 [ %[[SHARED]], %left ], [ %[[GLOBAL]], %right ]
; CHECK-NEXT: ret i32 %value
define ptx_kernel i32 @split(ptr %global, i1 %c) {
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %right ]
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @store_comes_first(
; CHECK: %value = load i32, ptr %p
define ptx_kernel i32 @store_comes_first(ptr %global, i1 %c) {
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %right ]
  store i32 1, ptr %global
  %value = load i32, ptr %p
  ret i32 %value
}

; The entry also leads elsewhere, where the address need not be valid.
; CHECK-LABEL: @edge_from_a_branch(
; CHECK: %value = load i32, ptr %p
define ptx_kernel i32 @edge_from_a_branch(ptr %global, i1 %c) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %entry ]
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @address_is_used_again(
; CHECK: %value = load i32, ptr %p
define ptx_kernel i32 @address_is_used_again(ptr %global, i1 %c) {
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %right ]
  %value = load i32, ptr %p
  store i32 1, ptr %p
  ret i32 %value
}

declare void @may_not_return() memory(none)

; CHECK-LABEL: @call_comes_first(
; CHECK: %value = load i32, ptr %p
define ptx_kernel i32 @call_comes_first(ptr %global, i1 %c) {
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %right ]
  call void @may_not_return()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @load_is_conditional(
; CHECK: %value = load i32, ptr %p
define ptx_kernel i32 @load_is_conditional(ptr %global, i1 %c) {
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %right ]
  br i1 %c, label %read, label %skip
skip:
  ret i32 0
read:
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @edge_writes(
; CHECK: %value = load i32, ptr %p
define ptx_kernel i32 @edge_writes(ptr %global, i1 %c) {
  br i1 %c, label %left, label %right
left:
  callbr void asm sideeffect "membar.gl;", "~{memory}"() to label %join []
right:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %right ]
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @load_is_atomic(
; CHECK: %value = load atomic i32, ptr %p unordered, align 4
define ptx_kernel i32 @load_is_atomic(ptr %global, i1 %c) {
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %left ], [ %global, %right ]
  %value = load atomic i32, ptr %p unordered, align 4
  ret i32 %value
}
