; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; An address is made from bits that we did not follow, so it need not be in the space of its neighbours.

@tile = internal addrspace(3) global [64 x i32] undef

define ptx_kernel void @moved_far(i64 %distance) {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %near = and i64 %distance, 255
  %moved = add i64 %bits, %distance ; escape
; twin: %moved = add i64 %near, %bits
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @moved_far_back(i64 %distance) {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %moved = sub i64 %bits, %distance ; escape
; twin: %moved = sub i64 %bits, 4
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @subtracted_from_a_number() {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %moved = sub i64 4, %bits ; escape
; twin: %moved = sub i64 %bits, 4
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @high_bits_flipped() {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %moved = xor i64 %bits, 4294967296 ; escape
; twin: %moved = xor i64 %bits, 16
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @high_bits_cleared() {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %moved = and i64 %bits, 65535 ; escape
; twin: %moved = and i64 %bits, -16
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @moved_far_up(i32 %distance) {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %far = zext i32 %distance to i64
  %moved = add i64 %bits, %far ; escape
; twin: %moved = add i64 %bits, 65535
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @moved_far_down(i64 %distance) {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %far = or i64 %distance, -4294967296
  %moved = add i64 %bits, %far ; escape
; twin: %moved = add i64 %bits, -65536
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @moved_back_by_a_window() {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %moved = sub i64 %bits, 16777216 ; escape
; twin: %moved = sub i64 %bits, 65535
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @high_bits_inverted() {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %moved = xor i64 %bits, -16 ; escape
; twin: %moved = xor i64 %bits, 65535
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @aligned_to_more_than_a_window() {
  %bits = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %moved = and i64 %bits, -4294967296 ; escape
; twin: %moved = and i64 %bits, -65536
  %p = inttoptr i64 %moved to ptr
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @masked(i64 %mask) {
  %p = call ptr @llvm.ptrmask.p0.i64(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %mask) ; escape
; twin: %p = call ptr @llvm.ptrmask.p0.i64(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 -16)
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @literal(i1 %c) {
  %s = alloca i32
  %p = select i1 %c, ptr %s, ptr inttoptr (i64 4096 to ptr) ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @offset_from_null(i1 %c, i64 %bits) {
  %s = alloca i32
  %other = getelementptr i8, ptr null, i64 %bits
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_a_float(i1 %c, double %real) {
  %s = alloca i32
  %bits = fptoui double %real to i64
  %other = inttoptr i64 %bits to ptr
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_global_memory(i1 %c, ptr %table) {
  %s = alloca i32
  %other = load ptr, ptr %table
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

@numbers = internal addrspace(1) constant { ptr, i64 } { ptr null, i64 4096 }
define ptx_kernel void @from_a_table(i1 %c) {
  %s = alloca i32
  %other = load ptr, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @numbers, i64 8) ; escape
; twin: %other = load ptr, ptr addrspace(1) @numbers
  %p = select i1 %c, ptr %s, ptr %other
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_a_variable_argument(i1 %c, ptr %list) {
  %s = alloca i32
  %other = va_arg ptr %list, ptr
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @variable_argument_is_a_stack_address() {
  %s = alloca i32
  %arguments = alloca ptr
  %list = alloca ptr
  store ptr %s, ptr %arguments
  store ptr %arguments, ptr %list
  %p = va_arg ptr %list, ptr ; escape
; twin: %p = load ptr, ptr %arguments
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_an_intrinsic(i1 %c) {
  %s = alloca i32
  %bits = call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  %other = inttoptr i64 %bits to ptr
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_the_heap(i1 %c) {
  %s = alloca i32
  %other = call ptr @malloc(i64 4)
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @into_the_heap(ptr %table) {
  %s = alloca i32
  %block = call ptr @malloc(i64 8)
  store ptr %s, ptr %block ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_a_short_integer(i1 %c, i32 %bits) {
  %s = alloca i32
  %other = inttoptr i32 %bits to ptr
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_an_inert_intrinsic(i1 %c) {
  %s = alloca i32
  %bits = call i64 @llvm.objectsize.i64.p0(ptr %s, i1 false, i1 false, i1 false)
  %other = inttoptr i64 %bits to ptr
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_the_runtime(i1 %c) {
  %s = alloca i32
  %bits = call i64 @printf(ptr null)
  %other = inttoptr i64 %bits to ptr
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_code(i1 %c) {
  %s = alloca i32
  %other = load ptr, ptr @from_code
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_constant_or_global_memory(i1 %c, ptr %table, ptr addrspace(4) %view) {
  %s = alloca i32
  store ptr %s, ptr %table
  %constant = addrspacecast ptr addrspace(4) %view to ptr
  %cell = select i1 %c, ptr %constant, ptr %table ; escape
; twin: %cell = select i1 %c, ptr %constant, ptr %constant
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @from_nowhere(ptr %global) {
  %cell = alloca ptr
; twin: store ptr %global, ptr %cell
  %p = load ptr, ptr %cell
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @beside_an_exception(ptr %table) personality ptr null {
  %n = invoke i64 @printf(ptr null) to label %done unwind label %caught ; escape
; twin: br label %done
caught:
  %exception = landingpad { ptr, i32 } cleanup
  br label %done
done:
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

declare ptr @malloc(i64)
declare i64 @printf(ptr)
