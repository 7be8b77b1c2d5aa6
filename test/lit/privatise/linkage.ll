; RUN: %opt %amdgpu -passes=spacefold-privatise -S %s | FileCheck %s --check-prefixes=CHECK,OPEN
; RUN: %opt %amdgpu -passes='spacefold-privatise<closed-world>' -S %s | FileCheck %s --check-prefixes=CHECK,CLOSED
; RUN: %opt -passes='spacefold-privatise<closed-world>' -S %s | FileCheck %s --check-prefix=HOST
; HOST-NOT: internal

$inline = comdat any
$group = comdat any
@guard = linkonce_odr addrspace(1) global i32 0, comdat($group)
@llvm.compiler.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

; Another module may count on these three, even on the first, if it only declares it.
; OPEN: define linkonce_odr hidden void @inline() {{.*}}comdat {
; CLOSED: define internal void @inline() {{(#[0-9]+ )?}}{
define linkonce_odr hidden void @inline() comdat {
  ret void
}

; OPEN: define void @exported(
; CLOSED: define internal void @exported(
define void @exported() {
  ret void
}

; OPEN: define weak_odr void @instantiated(
; CLOSED: define internal void @instantiated(
define weak_odr void @instantiated() {
  ret void
}

; CHECK: define linkonce void @replaceable(
define linkonce void @replaceable() {
  ret void
}

; CHECK: define linkonce_odr void @grouped(
define linkonce_odr void @grouped() comdat($group) {
  ret void
}

; CHECK: define linkonce_odr void @listed(
define linkonce_odr void @listed() {
  ret void
}

; CHECK: define linkonce_odr void @passed(
define linkonce_odr void @passed(ptr %f) {
  ret void
}

; CHECK: define linkonce_odr void @unoptimised(
define linkonce_odr void @unoptimised() noinline optnone {
  ret void
}

; CHECK: define linkonce_odr amdgpu_kernel void @kernel(
define linkonce_odr amdgpu_kernel void @kernel() {
  call void @inline()
  call void @exported()
  call void @instantiated()
  call void @replaceable()
  call void @grouped()
  call void @listed()
  call void @passed(ptr @passed)
  call void @unoptimised()
  ret void
}
