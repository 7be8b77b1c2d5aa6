; RUN: %opt %amdgpu -passes=spacefold-cast-tables -pass-remarks-missed=spacefold -S %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=alloca

@a = internal addrspace(3) global i32 poison

; CHECK: exported cannot be built at run time: other modules, the host or assembly can use it
@exported = addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_exported(i1 %c) {
  %p = load ptr, ptr addrspace(4) @exported
  ret void
}

; CHECK: named cannot be built at run time: other modules, the host or assembly can use it
@named = internal addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_named(i1 %c) {
  %p = load ptr, ptr addrspace(4) @named
  %low = call i32 asm "s_mov_b32 $0, named@abs32@lo", "=s"()
  ret void
}

; CHECK: written cannot be built at run time: it is written,
@written = internal addrspace(1) global ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_written(i1 %c) {
  store ptr null, ptr addrspace(1) @written
  ret void
}

; CHECK: escaping cannot be built at run time: it is written, or its address is used
@escaping = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_escaping(i1 %c) {
  store ptr addrspace(4) @escaping, ptr poison
  ret void
}

; CHECK: volatile cannot be built at run time: it is written, or its address is used
@volatile = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_volatile(i1 %c) {
  %p = load volatile ptr, ptr addrspace(4) @volatile
  ret void
}

; CHECK: merged cannot be built at run time: its address is merged
@merged = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_merged(i1 %c) {
  %t = select i1 %c, ptr addrspace(4) @merged, ptr addrspace(4) @exported
  %p = load ptr, ptr addrspace(4) %t
  ret void
}

; CHECK: compared cannot be built at run time: its address is merged or compared
@compared = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_compared(i1 %c) {
  %same = icmp eq ptr addrspace(4) @compared, @exported
  ret void
}

; CHECK: unoptimised cannot be built at run time: a function that reads it must not be changed
@unoptimised = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_unoptimised(i1 %c) noinline optnone {
  %p = load ptr, ptr addrspace(4) @unoptimised
  ret void
}

; CHECK: misread cannot be built at run time: an earlier pass has taken
@misread = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define void @use_misread(i1 %c) {
  %p = load ptr, ptr addrspace(4) @misread
  %g = addrspacecast ptr %p to ptr addrspace(1)
  ret void
}

; CHECK: large cannot be built at run time: it is larger than 16 KiB
@large = private addrspace(4) constant { ptr, [16384 x i8] } { ptr addrspacecast (ptr addrspace(3) @a to ptr), [16384 x i8] zeroinitializer }
define ptr @use_large() {
  %p = load ptr, ptr addrspace(4) @large
  ret ptr %p
}

; The copy may lie at address zero, and then the place before it compares above it.
; CHECK: ordered cannot be built at run time: its address is compared for order
@ordered = private addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @a to ptr)
define i1 @use_ordered(i64 %i) {
  %p = getelementptr ptr, ptr addrspace(4) @ordered, i64 %i
  %inside = icmp uge ptr addrspace(4) %p, @ordered
  ret i1 %inside
}
