; RUN: %opt %amdgpu -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %amdgpu -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; The ways out that only AMDGPU has.

@tile = internal addrspace(3) global i32 poison

define amdgpu_kernel void @opencl_local_argument(ptr %table, ptr %out, ptr addrspace(3) %local) {
  %flat = addrspacecast ptr addrspace(3) %local to ptr
  store ptr %flat, ptr %out ; escape
; twin: store ptr addrspace(1) null, ptr %out
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @assembly_stores_it(ptr %table, ptr %out) {
  call void asm "flat_store_dwordx2 $0, $1", "v,v"(ptr %out, ptr addrspacecast (ptr addrspace(3) @tile to ptr)) ; escape
; twin: call void asm "", "v,v"(ptr %out, ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @brackets_are_not_addresses(ptr %table) {
  call void asm "flat_store_dwordx2 v[0:1], [$0]", "v"(ptr addrspacecast (ptr addrspace(3) @tile to ptr)) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @assembly_reads_an_aperture() {
  %p = call ptr asm "s_mov_b64 $0, src_shared_base", "=s"() ; escape
; twin: %p = call ptr asm "s_mov_b64 $0, 4096", "=s"()
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @constraint_names_an_aperture() {
  %p = call ptr asm "", "={src_shared_base}"() ; escape
; twin: %p = call ptr asm "", "={s[4:5]}"()
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @assembly_calls(ptr %table) {
  call void asm sideeffect "s_swappc_b64 s[30:31], s[4:5]", ""() ; escape
; twin: call void asm sideeffect "s_nop 0", ""()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @through_another_lane(ptr %table, ptr %out) {
  %first = call ptr @llvm.amdgcn.readfirstlane.p0(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  store ptr %first, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @zero_is_a_shared_address(ptr %table) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) null ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @in_a_space_with_generic_bits(ptr %table, ptr %out) {
  %disguised = inttoptr i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64) to ptr addrspace(999)
  store ptr addrspace(999) %disguised, ptr %out ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @intrinsic_reads_the_apertures(ptr %table) {
  %bases = call i32 @llvm.amdgcn.s.getreg(i32 31759) ; escape
; twin: %id = call i32 @llvm.amdgcn.s.getreg(i32 31748)
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @assembly_reads_a_register_by_number(ptr %table) {
  %bases = call i32 asm "s_getreg_b32 $0, hwreg(15, 16, 16)", "=s"() ; escape
; twin: %id = call i32 asm "s_getreg_b32 $0, hwreg(HW_REG_HW_ID)", "=s"()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @assembly_is_raw_bytes(ptr %table) {
  call void asm sideeffect ".long 0xbe9e1e04", ""() ; escape
; twin: call void asm sideeffect ".p2align 4", ""()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @comment_hides_no_call(ptr %table) {
  call void asm sideeffect "s_nop 0 ; /*\0A s_swappc_b64 s[30:31], s[4:5]", ""() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

declare i32 @vprintf(ptr, ptr)
declare void @malloc()
define amdgpu_kernel void @runtime_of_the_other_target(ptr %table) {
  %n = call i32 @vprintf(ptr null, ptr null) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @malloc_that_returns_nothing(ptr %table) {
  call void @malloc() ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @offset_wraps(ptr %global) {
  %cell = alloca ptr, addrspace(5)
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(5) %cell
  %half = getelementptr i8, ptr addrspace(5) %cell, i32 -2147483648
  %around = getelementptr i8, ptr addrspace(5) %half, i32 -2147483648
  store ptr %global, ptr addrspace(5) %around ; escape
  %p = load ptr, ptr addrspace(5) %cell
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @constant_memory_is_a_view(ptr addrspace(1) %cell, ptr addrspace(4) %view, ptr %global) {
  %alias = addrspacecast ptr addrspace(4) %view to ptr
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(1) %cell
  store ptr %global, ptr %alias ; escape
  %p = load ptr, ptr addrspace(1) %cell
  store i32 7, ptr %p
  ret void
}

; A 32-bit constant pointer is only half of an address.
define internal void @harmless() {
  ret void
}

@short = internal addrspace(6) constant { ptr } { ptr @harmless }
@long = internal addrspace(4) constant { ptr } { ptr @harmless }
@holder = internal addrspace(4) constant { ptr addrspace(6), i32 } { ptr addrspace(6) @short, i32 0 }, align 8 ; escape
; twin: @holder = internal addrspace(4) constant { ptr addrspace(4) } { ptr addrspace(4) @long }

define amdgpu_kernel void @short_pointer_in_a_table(ptr %table) {
  %slot = load ptr, ptr addrspace(4) @holder
  %callee = load ptr, ptr %slot
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define amdgpu_kernel void @short_pointer_on_the_stack(ptr %table) {
  %cell = alloca ptr, addrspace(5)
  store ptr addrspace(6) @short, ptr addrspace(5) %cell, align 8 ; escape
; twin: store ptr addrspace(4) @long, ptr addrspace(5) %cell
  %slot = load ptr, ptr addrspace(5) %cell
  %callee = load ptr, ptr %slot
  call void %callee()
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}
