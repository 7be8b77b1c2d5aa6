; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; A load that reads back what its function has just stored gets that alone, unless something may come between.

@tile = internal addrspace(3) global i32 undef

define ptx_kernel void @overlapping_store(ptr %global, i64 %i) {
  %cells = alloca [2 x ptr]
  store i64 %i, ptr %cells
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cells
  %other = getelementptr inbounds ptr, ptr %cells, i64 %i ; escape
; twin: %other = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %global, ptr %other
  %p = load ptr, ptr %cells
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @overlapping_memset(i64 %i) {
  %cells = alloca [2 x ptr]
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store i64 %i, ptr %second
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %second
  call void @llvm.memset.p0.i64(ptr %cells, i8 1, i64 %i, i1 false) ; escape
; twin: call void @llvm.memset.p0.i64(ptr %cells, i8 1, i64 8, i1 false)
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @aliasing_argument(ptr %cell, ptr %other) {
  %stack = alloca ptr
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  store ptr %other, ptr %other ; escape
; twin: store ptr %other, ptr %stack
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define void @unknown_alias(ptr addrspace(3) %cell, ptr %other) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) %cell
  store ptr %other, ptr %other ; escape
  %p = load ptr, ptr addrspace(3) %cell
  store i32 7, ptr %p
  ret void
}

define void @cluster_alias(ptr addrspace(3) %cell, ptr addrspace(7) %peer, ptr addrspace(5) %stack, ptr %other) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) %cell
  store ptr %other, ptr addrspace(7) %peer ; escape
; twin: store ptr %other, ptr addrspace(5) %stack
  %p = load ptr, ptr addrspace(3) %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @fence(ptr %cell) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  fence seq_cst ; escape
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @atomic_elsewhere(ptr %cell) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  %old = atomicrmw add ptr addrspace(3) @tile, i32 1 acq_rel ; escape
; twin: store i32 1, ptr addrspace(3) @tile
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

declare void @wait() convergent memory(none)
define ptx_kernel void @convergent_call(ptr %cell) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  call void @wait() ; escape
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @volatile_load(ptr %cell) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  %p = load volatile ptr, ptr %cell ; escape
; twin: %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @atomic_store(ptr %cell) {
  store atomic ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell monotonic, align 8 ; escape
; twin: store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @one_path_only(ptr %cell, i1 %c) {
  br i1 %c, label %left, label %right
left:
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  br label %join
right:
; twin: store ptr null, ptr %cell
  br label %join
join:
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @wider_store(<2 x ptr> %globals) {
  %cells = alloca [2 x ptr]
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %second
  store <2 x ptr> %globals, ptr %cells, align 8 ; escape
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stored_as_another_type(ptr %cell, i1 %c) {
  store ptr addrspace(3) @tile, ptr %cell ; escape
; twin: store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  %loaded = load ptr, ptr %cell
  %p = select i1 %c, ptr %loaded, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @volatile_store_elsewhere(ptr %cell) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  store volatile i32 1, ptr addrspace(3) @tile ; escape
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

@named = internal addrspace(3) global ptr undef
define ptx_kernel void @offset_of_a_variable(ptr %global) {
  %offset = xor i64 ptrtoint (ptr addrspace(3) @named to i64), 0
  %cell = inttoptr i64 %offset to ptr addrspace(3)
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) %cell
  store ptr %global, ptr addrspace(3) @named ; escape
  %p = load ptr, ptr addrspace(3) %cell
  store i32 7, ptr %p
  ret void
}

; A parameter that is written is on the stack.
define ptx_kernel void @offset_of_a_parameter(ptr byval(ptr) align 8 %cell, ptr %global) {
  %local = addrspacecast ptr %cell to ptr addrspace(5)
  %offset = ptrtoint ptr addrspace(5) %local to i64
  %alias = inttoptr i64 %offset to ptr addrspace(5)
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %cell
  store ptr %global, ptr addrspace(5) %alias ; escape
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}
