; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; Inline PTX keeps, reads or makes an address.

define ptx_kernel void @stores_it(ptr %table, ptr %out) {
  %s = alloca i64
  call void asm sideeffect "st.u64 [$0], $1;", "l,l,~{memory}"(ptr %out, ptr %s) ; escape
; twin: call void asm sideeffect "st.u64 [$0], $1;", "l,l,~{memory}"(ptr %s, ptr %out)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stores_it_with_no_side_effects(ptr %table, ptr %out) {
  %s = alloca i64
  %old = call i64 asm "atom.exch.b64 $0, [$1], $2;", "=l,l,l"(ptr %out, ptr %s) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stores_it_through_itself(ptr %table) {
  %s = alloca i64
  call void asm sideeffect "st.u64 [$0], $0;", "l,~{memory}"(ptr %s) ; escape
; twin: call void asm sideeffect "st.u64 [$0], 0;", "l,~{memory}"(ptr %s)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stores_it_after_a_comment(ptr %table, ptr %out) {
  %s = alloca i64
  call void asm sideeffect "st.u64 [$0], // in [0, n)\0A $1;", "l,l,~{memory}"(ptr %out, ptr %s) ; escape
; twin: call void asm sideeffect "st.u64 [$0], // in [0, n)\0A $1;", "l,l,~{memory}"(ptr %s, ptr %out)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stores_it_between_comments(ptr %table, ptr %out) {
  %s = alloca i64
  call void asm sideeffect "st.u64 [$0], /* [ */ $1 /* ] */;", "l,l,~{memory}"(ptr %out, ptr %s) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @leaves_it_in_a_register(ptr %table) {
  %s = alloca i64
  call void asm sideeffect "mov.u64 kept, $0;", "l"(ptr %s) ; escape
; twin: %copy = call i64 asm "mov.u64 $0, $1;", "=l,l"(ptr %s)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @returns_it(ptr %table, ptr %out) {
  %s = alloca i64
  %copy = call i64 asm "mov.u64 $0, $1;", "=l,l"(ptr %s)
  store i64 %copy, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @returns_it_tied(ptr %table) {
  %s = alloca i64
  %same = call ptr asm sideeffect "st.u64 [$1], 0;", "=l,0"(ptr %s) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @returns_it_through_memory(ptr %table, ptr %out) {
  %s = alloca i64
  call void asm "mov.u64 $0, $1;", "=*l,l"(ptr elementtype(i64) %out, ptr %s) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @reads_it(ptr %table) {
  %s = alloca i32
  %cell = alloca ptr
  store ptr %s, ptr %cell ; escape
  %bits = call i64 asm sideeffect "ld.u64 $0, [$1];", "=l,l"(ptr %cell)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@by_operand = internal addrspace(3) global ptr undef
define ptx_kernel void @gets_an_offset(ptr %table) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @by_operand ; escape
  call void asm sideeffect "mov.u64 kept, $0;", "l"(ptr addrspace(3) @by_operand)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@by_name = addrspace(3) global ptr undef
define ptx_kernel void @names_a_variable(ptr %table) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @by_name
  %bits = call i64 asm sideeffect "ld.shared.u64 $0, [by_name+0];", "=l"() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

@dynamic = external addrspace(3) global [0 x ptr]
@dynamic_too = external addrspace(3) global [0 x ptr]
define ptx_kernel void @names_another_extern_array(ptr %table) {
  %s = alloca i32
  store ptr %s, ptr addrspace(3) @dynamic
  %bits = call i64 asm sideeffect "ld.shared.u64 $0, [dynamic_too];", "=l"() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @makes_a_shared_address(i64 %offset) {
  %p = call ptr asm "cvta.shared.u64 $0, $1;", "=l,l"(i64 %offset) ; escape
; twin: %p = call ptr asm "cvta.global.u64 $0, $1;", "=l,l"(i64 %offset)
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @makes_a_stack_address(i64 %offset) {
  %p = call ptr asm "cvta.local.u64 $0, $1;", "=l,l"(i64 %offset) ; escape
; twin: %p = call ptr asm "cvta.to.global.u64 $0, $1;", "=l,l"(i64 %offset)
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @makes_a_cluster_address(ptr %table, i64 %address) {
  %peer = call ptr asm "mapa.u64 $0, $1, 1;", "=l,l"(i64 %address) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @gives_any_bits(i1 %c) {
  %s = alloca i32
  %other = call ptr asm "mov.u64 $0, 4096;", "=l"()
  %p = select i1 %c, ptr %s, ptr %other ; escape
; twin: %p = select i1 %c, ptr %s, ptr null
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls(ptr %table) {
  call void asm sideeffect "call.uni elsewhere;", ""() ; escape
; twin: call void asm sideeffect "bar.sync 0; // no call here", ""()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @reads_the_frame_register() {
  %p = call ptr asm "mov.u64 $0, %SP;", "=l"() ; escape
; twin: %p = call ptr asm "mov.u64 $0, %clock64;", "=l"()
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stores_it_after_a_string(ptr %table, ptr %out) {
  %s = alloca i64
  call void asm sideeffect ".pragma \22nounroll\22; st.u64 [$0], /* [ */ $1;", "l,l"(ptr %out, ptr %s) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

; The thread that takes it may be at another shuffle.
define ptx_kernel void @gives_it_to_another_thread(ptr %table) {
  %s = alloca i64
  %half = ptrtoint ptr %s to i32
  %theirs = call i32 asm "shfl.sync.idx.b32 $0, $1, 0, 31, -1;", "=r,r"(i32 %half) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stores_it_by_a_braced_number(ptr %table) {
  %s = alloca i64
  call void asm sideeffect "st.u64 [$0], ${0};", "l,~{memory}"(ptr %s) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @stores_the_address_of_a_result(ptr %table, ptr %out) {
  %s = alloca i64
  call void asm sideeffect "st.u64 [$1], $0;", "=*l,l"(ptr elementtype(i64) %s, ptr %out) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @has_it_in_a_register_that_it_does_not_name(ptr %table) {
  %s = alloca i64
  call void asm sideeffect "", "l"(ptr %s) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @calls_after_a_string(ptr %table) {
  call void asm sideeffect ".pragma \22//\22; call.uni elsewhere;", ""() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}
