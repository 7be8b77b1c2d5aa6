; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; A stack address gets to global memory, in each form that it can take.

define ptx_kernel void @as_pointer(ptr %table, ptr %out) {
  %s = alloca i32
  store ptr %s, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_parameter_address(ptr %table, ptr %out, ptr byval(i32) %s) {
  store ptr %s, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_integer(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  store i64 %bits, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_half(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %high = lshr i64 %bits, 32
  %half = trunc i64 %high to i32
  store i32 %half, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_global_pointer(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %disguised = inttoptr i64 %bits to ptr addrspace(1)
  store ptr addrspace(1) %disguised, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_shared_pointer(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64 ; escape
; twin: %bits = ptrtoint ptr %out to i64
  %disguised = inttoptr i64 %bits to ptr addrspace(3)
  store ptr addrspace(3) %disguised, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_back_as_shared_pointer(ptr %table, ptr %out) {
  %s = alloca ptr
  store ptr %s, ptr %s ; escape
  %disguised = load ptr addrspace(3), ptr %s
  %bits = ptrtoint ptr addrspace(3) %disguised to i64
  store i64 %bits, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_back_from_other_cell(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell ; escape
  %disguised = load ptr addrspace(3), ptr %cell
  store ptr addrspace(3) %disguised, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_back_as_bytes(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %byte = load i8, ptr %cell
  store i8 %byte, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_index_from_null(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %disguised = getelementptr i8, ptr null, i64 %bits
  store ptr %disguised, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_index(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %base = ptrtoint ptr %out to i64
  %distance = sub i64 %bits, %base
  %there = getelementptr i8, ptr %out, i64 %distance
  %again = ptrtoint ptr %there to i64
  store i64 %again, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_difference_of_two_objects(ptr %table, ptr %out) {
  %s = alloca [4 x i32]
  %t = alloca i32 ; escape
; twin: %t = getelementptr inbounds i8, ptr %s, i64 8
  %left = ptrtoint ptr %s to i64
  %right = ptrtoint ptr %t to i64
  %distance = sub i64 %left, %right
  store i64 %distance, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_difference_with_a_computed_side(ptr %table, ptr %out) {
  %s = alloca i32
  %right = ptrtoint ptr %s to i64
  %left = shl i64 %right, 1 ; escape
; twin: %left = ptrtoint ptr %s to i64
  %distance = sub i64 %left, %right
  store i64 %distance, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_float(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %real = uitofp i64 %bits to double ; escape
  store double %real, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_vector(ptr %table, ptr %out) {
  %s = alloca i32
  %one = insertelement <2 x ptr> zeroinitializer, ptr %s, i32 1
  %two = shufflevector <2 x ptr> zeroinitializer, <2 x ptr> %one, <2 x i32> <i32 3, i32 0>
  store <2 x ptr> %two, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_struct(ptr %table, ptr %out) {
  %s = alloca i32
  %one = insertvalue { i32, ptr } poison, ptr %s, 1
  %two = insertvalue { i32, ptr } %one, i32 0, 0
  store { i32, ptr } %two, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_large_array(ptr %table, ptr %out) {
  %s = alloca i32
  %all = insertvalue [100 x ptr] zeroinitializer, ptr %s, 99
  store [100 x ptr] %all, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@tile = internal addrspace(3) global i32 undef

define ptx_kernel void @in_constant_struct(ptr %table, ptr %out) {
  store { i32, ptr } { i32 0, ptr addrspacecast (ptr addrspace(3) @tile to ptr) }, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_constant_vector(ptr %table, ptr %out) {
  store <2 x ptr> <ptr null, ptr addrspacecast (ptr addrspace(3) @tile to ptr)>, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_large_constant(ptr %table, ptr %out) {
  store { [99 x i8], ptr } { [99 x i8] undef, ptr addrspacecast (ptr addrspace(3) @tile to ptr) }, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_memcpy(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %cell, i64 8, i1 false) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_short_memcpy(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %cell, i64 7, i1 false) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_memmove_of_any_length(ptr %table, ptr %out, i64 %n) {
  %s = alloca i32
  %cells = alloca [200 x ptr]
  %last = getelementptr inbounds ptr, ptr %cells, i64 199
  store ptr %s, ptr %last
  call void @llvm.memmove.p0.p0.i64(ptr %out, ptr %cells, i64 %n, i1 false) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_memset(ptr %table, ptr %out) {
  %s = alloca i32
  %byte = ptrtoint ptr %s to i8
  call void @llvm.memset.p0.i64(ptr %out, i8 %byte, i64 1, i1 false) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_exchange(ptr %table, ptr %out) {
  %s = alloca i32
  %old = atomicrmw xchg ptr %out, ptr %s monotonic ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_compare_and_swap(ptr %table, ptr %out) {
  %s = alloca i32
  %old = cmpxchg ptr %out, ptr null, ptr %s monotonic monotonic ; escape
; twin: %old = cmpxchg ptr %out, ptr %s, ptr null monotonic monotonic
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_atomic_add(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %old = atomicrmw add ptr %out, i64 %bits monotonic ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_scoped_atomic(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %old = call i64 @llvm.nvvm.atomic.exch.gen.i.cta.i64.p0(ptr %out, i64 %bits) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_back_by_exchange(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %old = atomicrmw xchg ptr %cell, ptr null monotonic
  store ptr %old, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_back_by_atomic_add(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell
  %old = atomicrmw add ptr %cell, i64 0 monotonic
  store i64 %old, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @by_masked_store(ptr %table, ptr %out, <2 x i1> %mask) {
  %s = alloca i32
  %lanes = insertelement <2 x ptr> zeroinitializer, ptr %s, i32 1
  call void @llvm.masked.store.v2p0.p0(<2 x ptr> %lanes, ptr %out, i32 8, <2 x i1> %mask) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_back_by_masked_load(ptr %table, ptr %out, <2 x i1> %mask) {
  %s = alloca i32
  %cell = alloca <2 x ptr>
  store ptr %s, ptr %cell
  %lanes = call <2 x ptr> @llvm.masked.load.v2p0.p0(ptr %cell, i32 8, <2 x i1> %mask, <2 x ptr> poison)
  store <2 x ptr> %lanes, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_masked_lane(ptr %table, ptr %out, <2 x i1> %mask) {
  %s = alloca i32
  %other = insertelement <2 x ptr> zeroinitializer, ptr %s, i32 1
  %lanes = call <2 x ptr> @llvm.masked.load.v2p0.p0(ptr %out, i32 8, <2 x i1> %mask, <2 x ptr> %other)
  store <2 x ptr> %lanes, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

declare void @llvm.masked.store.v2p0.p0(<2 x ptr>, ptr, i32, <2 x i1>)
declare <2 x ptr> @llvm.masked.load.v2p0.p0(ptr, i32, <2 x i1>, <2 x ptr>)

define ptx_kernel void @through_pure_intrinsic(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %swapped = call i64 @llvm.bswap.i64(i64 %bits)
  store i64 %swapped, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @through_identity_intrinsic(ptr %table, ptr %out) {
  %s = alloca i32
  %same = call ptr @llvm.launder.invariant.group.p0(ptr %s)
  store ptr %same, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @through_mask(ptr %table, ptr %out) {
  %s = alloca i32
  %aligned = call ptr @llvm.ptrmask.p0.i64(ptr %s, i64 -4)
  store ptr %aligned, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @to_another_thread(ptr %table) {
  %s = alloca i32
  %half = ptrtoint ptr %s to i32
  %theirs = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %half, i32 0, i32 31) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @to_capturing_intrinsic(ptr %table, ptr %out, <2 x i1> %mask) {
  %s = alloca i32
  %lanes = insertelement <2 x ptr> zeroinitializer, ptr %s, i32 1
  call void @llvm.masked.compressstore.v2p0(<2 x ptr> %lanes, ptr %out, <2 x i1> %mask) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @made_by_intrinsic(ptr %table, ptr %out) {
  %top = call ptr @llvm.stacksave.p0()
  store ptr %top, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_callee(ptr %table, ptr %out) {
  %s = alloca i32
  call void @outer(ptr %out, ptr %s) ; escape
; twin: call void @outer(ptr %out, ptr %table)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @outer(ptr %out, ptr %value) {
  call void @inner(ptr %out, ptr %value)
  ret void
}

define internal void @inner(ptr %out, ptr %value) {
  store ptr %value, ptr %out
  ret void
}

define ptx_kernel void @from_callee(ptr %table, ptr %out) {
  %made = call ptr @shared_address()
  store ptr %made, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal ptr @shared_address() {
  ret ptr addrspacecast (ptr addrspace(3) @tile to ptr)
}

define ptx_kernel void @in_byval_copy(ptr %table, ptr %out) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell ; escape
  call void @publish(ptr byval(ptr) align 8 %cell, ptr %out)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @publish(ptr byval(ptr) align 8 %copy, ptr %out) {
  %held = load ptr, ptr %copy
  store ptr %held, ptr %out
  ret void
}

define ptx_kernel void @as_mask(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %disguised = call ptr @llvm.ptrmask.p0.i64(ptr inttoptr (i64 -1 to ptr), i64 %bits)
  store ptr %disguised, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_difference_with_a_frozen_key(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %key = freeze i64 poison
  %hidden = sub i64 %bits, %key
  store i64 %hidden, ptr %out ; escape
  store i64 %key, ptr %table
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_first_lane(ptr %table, ptr %out) {
  %s = alloca i32
  %one = insertelement <2 x ptr> poison, ptr %s, i32 0
  %two = insertelement <2 x ptr> %one, ptr null, i32 1
  store <2 x ptr> %two, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @in_constant_numbers(ptr %table, ptr %out) {
  store <2 x i32> <i32 0, i32 ptrtoint (ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i32)>, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_narrow_argument(ptr %table, ptr %out) {
  %s = alloca i32
  %half = ptrtoint ptr %s to i32
  call void @publish_number(i32 %half, ptr %out) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define internal void @publish_number(i32 %number, ptr %out) {
  store i32 %number, ptr %out
  ret void
}

define ptx_kernel void @as_difference_with_either_object(ptr %table, ptr %out, i1 %c) {
  %s = alloca i32
  %t = alloca i32
  %either = select i1 %c, ptr %s, ptr %t ; escape
; twin: %either = select i1 %c, ptr %s, ptr %s
  %left = ptrtoint ptr %either to i64
  %right = ptrtoint ptr %s to i64
  %distance = sub i64 %left, %right
  store i64 %distance, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @as_difference_of_multiples(ptr %table, ptr %out) {
  %s = alloca i32
  %bits = ptrtoint ptr %s to i64
  %left = mul i64 %bits, 3
  %right = mul i64 %bits, 2
  %distance = sub i64 %left, %right
  store i64 %distance, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @read_back_from_any_index(ptr %table, ptr %out, i64 %i) {
  %s = alloca i32
  %cells = alloca [999 x ptr]
  %some = getelementptr inbounds ptr, ptr %cells, i64 %i
  store ptr %s, ptr %some
  %byte = load i8, ptr %cells
  store i8 %byte, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @reloaded_as_shared_pointer(ptr %table, ptr %out, i64 %i) {
  %s = alloca i32
  %cells = alloca [2 x ptr]
  store ptr addrspace(3) @tile, ptr %cells
  %some = getelementptr inbounds ptr, ptr %cells, i64 %i
  store ptr %s, ptr %some ; escape
  %disguised = load ptr addrspace(3), ptr %cells
  store ptr addrspace(3) %disguised, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @to_a_loaded_offset(ptr %table, i64 %offset) {
  %s = alloca i32
  %cell = alloca i64
  store i64 %offset, ptr %cell
  %somewhere = load ptr addrspace(3), ptr %cell
  store ptr %s, ptr addrspace(3) %somewhere ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @to_another_block(ptr %table) {
  %s = alloca i32
  %peer = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 1)
  store ptr %s, ptr %peer ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}
