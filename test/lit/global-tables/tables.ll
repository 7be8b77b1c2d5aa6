; A constant table moves to global memory if its address can get out, and if nothing can tell.
; RUN: %opt %nvptx -passes=spacefold-global-tables -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %nvptx %t.ll -o /dev/null

; A pointer that is cast to constant memory may be any table's address.
; RUN: sed 's/^; cast back://' %s | %opt %nvptx -passes=spacefold-global-tables -S \
; RUN:   | FileCheck %s --check-prefix=STAYS --implicit-check-not='addrspace(1)'

; AMDGPU's constant memory is global memory already.
; RUN: %opt %amdgpu -passes=spacefold-global-tables -S %s | FileCheck %s --check-prefix=STAYS --implicit-check-not='addrspace(1)'
; STAYS: @stored = internal addrspace(4) constant

; CHECK-DAG: @stored = internal addrspace(1) constant [2 x i32] [i32 1, i32 2], align 16
@stored = internal addrspace(4) constant [2 x i32] [i32 1, i32 2], align 16
; CHECK-DAG: @returned = private addrspace(1) constant [2 x i32] [i32 3, i32 4]
@returned = private addrspace(4) constant [2 x i32] [i32 3, i32 4]

; Another module's copy may stay in constant memory, and the two must have one address.
; CHECK-DAG: @inline = linkonce_odr addrspace(4) constant
@inline = linkonce_odr addrspace(4) constant [2 x i32] [i32 5, i32 6]

; CHECK-DAG: @only_read = internal addrspace(4) constant
@only_read = internal addrspace(4) constant [2 x i32] [i32 7, i32 8]
; CHECK-DAG: @listed = internal addrspace(4) constant
@listed = internal addrspace(4) constant [2 x i32] [i32 9, i32 10]
; CHECK-DAG: @named = internal addrspace(4) constant
@named = internal addrspace(4) constant [2 x i32] [i32 11, i32 12]
; CHECK-DAG: @exported = addrspace(4) constant
@exported = addrspace(4) constant [2 x i32] [i32 13, i32 14]
; CHECK-DAG: @variable = internal addrspace(4) global
@variable = internal addrspace(4) global [2 x i32] zeroinitializer
; CHECK-DAG: @read_as_constant = internal addrspace(4) constant
@read_as_constant = internal addrspace(4) constant [2 x i32] [i32 15, i32 16]
; CHECK-DAG: @of_opted_out = internal addrspace(4) constant
@of_opted_out = internal addrspace(4) constant [2 x i32] [i32 17, i32 18]

@llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(4) @listed to ptr)], section "llvm.metadata"

; CHECK-LABEL: @publishes(
; CHECK-NEXT: store volatile ptr addrspacecast (ptr addrspace(1) @stored to ptr), ptr %job
; CHECK-NEXT: store volatile ptr addrspacecast (ptr addrspace(4) @inline to ptr), ptr %job
define void @publishes(ptr %job) {
; cast back: %constant = addrspacecast ptr %job to ptr addrspace(4)
  store volatile ptr addrspacecast (ptr addrspace(4) @stored to ptr), ptr %job
  store volatile ptr addrspacecast (ptr addrspace(4) @inline to ptr), ptr %job
  store volatile ptr addrspacecast (ptr addrspace(4) @listed to ptr), ptr %job
  store volatile ptr addrspacecast (ptr addrspace(4) @named to ptr), ptr %job
  store volatile ptr addrspacecast (ptr addrspace(4) @exported to ptr), ptr %job
  store volatile ptr addrspacecast (ptr addrspace(4) @variable to ptr), ptr %job
  store volatile ptr addrspacecast (ptr addrspace(4) @read_as_constant to ptr), ptr %job
  ret void
}

; CHECK-LABEL: @returns(
; CHECK-NEXT: ret ptr addrspacecast (ptr addrspace(1) @returned to ptr)
define ptr @returns() {
  ret ptr addrspacecast (ptr addrspace(4) @returned to ptr)
}

define ptr @opted_out() "spacefold-off" {
  ret ptr addrspacecast (ptr addrspace(4) @of_opted_out to ptr)
}

; The readers of a table move with it.
; CHECK-LABEL: @reads(
; CHECK-NEXT: getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(1) @stored to ptr), i32 %i
define void @reads(i32 %i) {
  %p = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(4) @stored to ptr), i32 %i
  %a = load i32, ptr %p
  %q = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(4) @only_read to ptr), i32 %i
  %b = load i32, ptr %q
  %c = load i32, ptr addrspace(4) @read_as_constant
  %d = call i32 asm "ld.const.u32 $0, [named];", "=r"()
  ret void
}
