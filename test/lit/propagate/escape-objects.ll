; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; Memory that holds an address can be reached in a way that we do not follow.

@by_offset = internal addrspace(3) global ptr undef
define ptx_kernel void @offset_is_computed_with(ptr %table, ptr %out) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @by_offset
  store i32 ptrtoint (ptr addrspace(3) @by_offset to i32), ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@by_store = internal addrspace(3) global ptr undef
define ptx_kernel void @offset_is_stored(ptr %table, ptr %out) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @by_store
  store ptr addrspace(3) @by_store, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@late = internal addrspace(3) global ptr undef
define ptx_kernel void @filled_after_it_is_lost(ptr %table, ptr %out) {
  store ptr addrspace(3) @late, ptr %out ; escape
  call void @fill_late()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @fill_late() {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @late
  ret void
}

@early = internal addrspace(3) global ptr undef
define ptx_kernel void @filled_before_it_is_lost(ptr %table, ptr %out) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @early
  call void @lose_early(ptr %out) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @lose_early(ptr %out) {
  store ptr addrspace(3) @early, ptr %out
  ret void
}

@by_peer = internal addrspace(3) global ptr undef
define ptx_kernel void @mapped_for_other_blocks(ptr %table) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @by_peer
  %peer = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @by_peer to ptr), i32 1) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@plain = internal addrspace(3) global i32 undef
define ptx_kernel void @cluster_address_is_stored(ptr %table, ptr %out) {
  %peer = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @plain to ptr), i32 1)
  store ptr %peer, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_by_intrinsic(ptr %table, <2 x i1> %mask) {
  %s = alloca i32
  %cell = alloca [2 x ptr]
  store ptr %s, ptr %cell
  %bits = call <2 x i64> @llvm.masked.expandload.v2i64(ptr nocapture %cell, <2 x i1> %mask, <2 x i64> poison) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@placed = internal addrspace(3) global ptr undef, !absolute_symbol !{i64 0, i64 1} ; escape
; twin: @placed = internal addrspace(3) global ptr undef
define ptx_kernel void @at_a_known_address(ptr %table) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @placed
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@aliased = internal addrspace(3) global ptr undef
@other_name = internal alias ptr, ptr addrspace(3) @aliased ; escape
define ptx_kernel void @has_an_alias(ptr %table) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @aliased
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

; In the rest, the address itself is in question: anything may have been stored over it.

define ptx_kernel void @overwritten_from_outside(ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  store ptr %cell, ptr %out ; escape
  fence seq_cst
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @held_by_what_is_lost(ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  %holder = alloca ptr
  store ptr %s, ptr %cell
  store ptr %cell, ptr %holder
  call void @read_by_assembly(ptr %holder) ; escape
  fence seq_cst
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define internal void @read_by_assembly(ptr %holder) {
  call void asm sideeffect "{ .reg .u64 t; ld.u64 t, [$0]; st.u64 [t], 64; }", "l,~{memory}"(ptr %holder)
  ret void
}

define ptx_kernel void @overwritten_by_a_number(i32 %high) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %upper = getelementptr inbounds i8, ptr %cell, i64 4
  store i32 %high, ptr %upper ; escape
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @overwritten_at_any_index(i64 %i) {
  %s = alloca i32
  %cells = alloca [999 x ptr]
  store ptr %s, ptr %cells
  %some = getelementptr inbounds i8, ptr %cells, i64 %i
  store i8 1, ptr %some ; escape
  %p = load ptr, ptr %cells
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @overwritten_by_memset() {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  call void @llvm.memset.p0.i64(ptr %cell, i8 1, i64 8, i1 false) ; escape
; twin: call void @llvm.memset.p0.i64(ptr %cell, i8 0, i64 8, i1 false)
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @changed_by_atomic() {
  %s = alloca i32
  %distance = ptrtoint ptr %s to i64
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %old = atomicrmw add ptr %cell, i64 %distance monotonic ; escape
; twin: %old = atomicrmw xchg ptr %cell, ptr %s monotonic
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stored_across_two_words() {
  %s = alloca i32
  %cells = alloca [2 x ptr]
  store ptr %s, ptr %cells
  %middle = getelementptr inbounds i8, ptr %cells, i64 4
  store ptr %s, ptr %middle, align 4 ; escape
  %p = load ptr, ptr %cells
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @loaded_across_two_words(i64 %i) {
  %s = alloca i32
  %cells = alloca [2 x ptr]
  store ptr %s, ptr %cells
  %middle = getelementptr inbounds i8, ptr %cells, i64 4
  %p = load ptr, ptr %middle, align 4 ; escape
; twin: %p = load ptr, ptr %cells, align 4
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @written_through_an_integer(ptr %global, i64 %i) {
  %s = alloca i32
  %cells = alloca [2 x ptr]
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %second
  %bits = ptrtoint ptr %cells to i64
  %moved = add i64 %bits, 8
  %cell = inttoptr i64 %moved to ptr
  store ptr %global, ptr %cell ; escape
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @written_through_a_mask(ptr %global) {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 16
  store ptr %s, ptr %cells
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  %cell = call ptr @llvm.ptrmask.p0.i64(ptr %second, i64 -16)
  store ptr %global, ptr %cell ; escape
  %p = load ptr, ptr %cells
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @written_through_a_near_neighbour(ptr %global) {
  %s = alloca i32
  %anchor = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %from = ptrtoint ptr %anchor to i64
  %to = ptrtoint ptr %cell to i64
  %distance = sub i64 %to, %from
  %short = trunc i64 %distance to i16
  %step = sext i16 %short to i64
  %sum = add i64 %from, %step
  %there = inttoptr i64 %sum to ptr
  store ptr %global, ptr %there ; escape
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

@first_name = external addrspace(3) global [0 x ptr], align 8
@second_name = external addrspace(3) global [0 x ptr], align 8
define ptx_kernel void @extern_arrays_are_one(ptr %global) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @first_name
  store ptr %global, ptr addrspace(3) @second_name ; escape
  %p = load ptr, ptr addrspace(3) @first_name
  store i32 7, ptr %p
  ret void
}

@sized_name = external addrspace(3) global [4 x ptr], align 8
define ptx_kernel void @extern_array_with_a_size(ptr %global) {
  %s = alloca i32
  %cell = getelementptr inbounds ptr, ptr addrspace(3) @first_name, i64 2
  store ptr %s, ptr addrspace(3) %cell
  store ptr %global, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @sized_name, i64 16) ; escape
  %p = load ptr, ptr addrspace(3) %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @written_beside_a_near_neighbour(ptr %global) {
  %s = alloca i32
  %anchor = alloca i32
  %cells = alloca [2 x ptr]
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %second
  %from = ptrtoint ptr %anchor to i64
  %to = ptrtoint ptr %cells to i64
  %distance = sub i64 %to, %from
  %further = add i64 %distance, 8
  %step = and i64 %further, 255
  %sum = add i64 %from, %step
  %there = inttoptr i64 %sum to ptr
  store ptr %global, ptr %there ; escape
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @written_through_a_patched_pointer(ptr %global) {
  %s = alloca i32
  %cells = alloca [2 x ptr], align 256
  %cursor = alloca ptr
  %second = getelementptr inbounds ptr, ptr %cells, i64 1
  store ptr %s, ptr %second
  store ptr %cells, ptr %cursor
  store i8 8, ptr %cursor ; escape
  %there = load ptr, ptr %cursor
  store ptr %global, ptr %there
  %p = load ptr, ptr %second
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @written_from_far_outside(ptr %global) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %far = getelementptr inbounds i8, ptr %cell, i64 4611686018427387904
  %back = getelementptr i8, ptr %far, i64 -4611686018427387904
  store ptr %global, ptr %back ; escape
  fence seq_cst
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @advanced_as_an_argument_list() {
  %s = alloca i32
  %list = alloca ptr
  store ptr %s, ptr %list
  %n = va_arg ptr %list, i32 ; escape
  %p = load ptr, ptr %list
  store i32 7, ptr %p
  ret void
}

; These objects are in global memory, so only their identity shows that they are lost or written.
define ptx_kernel void @copies_to_global_memory(ptr %table, ptr addrspace(1) %source) {
  call void @copy_is_lost(ptr addrspace(1) byval(ptr) align 8 %source, ptr %table)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @copy_is_lost(ptr addrspace(1) byval(ptr) align 8 %copy, ptr %out) {
  %s = alloca i32
  store ptr %s, ptr addrspace(1) %copy
  store ptr addrspace(1) %copy, ptr %out ; escape
  ret void
}

define ptx_kernel void @copies_to_global_memory_again(ptr %table, ptr addrspace(1) %source) {
  call void @copy_is_lost_as_a_number(ptr addrspace(1) byval(ptr) align 8 %source, ptr %table)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @copy_is_lost_as_a_number(ptr addrspace(1) byval(ptr) align 8 %copy, ptr %out) {
  %s = alloca i32
  %cell = alloca i64
  store ptr %s, ptr addrspace(1) %copy
  %bits = ptrtoint ptr addrspace(1) %copy to i64
  %inverted = xor i64 %bits, -1
  store i64 %inverted, ptr %cell
  %again = load i64, ptr %cell
  store i64 %again, ptr %out ; escape
  ret void
}
