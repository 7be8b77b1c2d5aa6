; Assembly can use a function or a variable that no operand shows, and can define a name that must not be doubled.
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s \
; RUN:   | FileCheck %s --implicit-check-not=@declares.private --implicit-check-not=@labels.private
; RUN: %opt %nvptx -passes='spacefold-privatise<closed-world>' -S %s | FileCheck %s --check-prefix=CLOSED

module asm ".alias other_name, exported;"

@tile = internal addrspace(3) global i32 undef
@named_slot = internal addrspace(3) global ptr undef
@plain_slot = internal addrspace(3) global ptr undef

; CHECK-LABEL: define internal void @called_by_name(ptr %p)
; CHECK-NEXT: store i32 1, ptr %p
define internal void @called_by_name(ptr %p) {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: define internal void @called_plainly(ptr addrspace(3) %p)
define internal void @called_plainly(ptr %p) {
  store i32 2, ptr %p
  ret void
}

; CLOSED: define void @exported(
define void @exported() {
  ret void
}

; CLOSED: define internal void @unnamed(
define void @unnamed() {
  ret void
}

; CHECK-LABEL: define internal void @declares(ptr %p)
; CHECK: store i32 3, ptr %p
define internal void @declares(ptr %p) {
  call void asm sideeffect ".reg .pred odd;", ""()
  store i32 3, ptr %p
  ret void
}

; CHECK-LABEL: define internal void @labels(ptr %p)
; CHECK: store i32 4, ptr %p
define internal void @labels(ptr %p) {
  call void asm sideeffect "again:", ""()
  store i32 4, ptr %p
  ret void
}

; Braces give a name a scope of its own.
; CHECK-LABEL: define internal void @declares_in_braces(ptr addrspace(
define internal void @declares_in_braces(ptr %p) {
  call void asm sideeffect "{ .reg .pred odd; }", ""()
  store i32 5, ptr %p
  ret void
}

; One body can still be narrowed.
; CHECK-LABEL: define internal void @labels_for_one_space(
; CHECK: store i32 6, ptr addrspace(3)
define internal void @labels_for_one_space(ptr %p) {
  call void asm sideeffect "once:", ""()
  store i32 6, ptr %p
  ret void
}

define ptx_kernel void @calls(ptr %global) {
  call void @called_by_name(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @called_plainly(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @declares(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @declares(ptr %global)
  call void @labels(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @labels(ptr %global)
  call void @declares_in_braces(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @declares_in_braces(ptr %global)
  call void @labels_for_one_space(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

define ptx_kernel void @takes_addresses() {
  %function = call i64 asm "mov.u64 $0, called_by_name;", "=l"()
  %variable = call i64 asm "mov.u64 $0, named_slot;", "=l"()
  ret void
}

; CHECK-LABEL: @variables(
; CHECK: store i32 7, ptr %
; CHECK: store i32 8, ptr addrspace(3)
define ptx_kernel void @variables() {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @named_slot
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @plain_slot
  fence seq_cst
  %named = load ptr, ptr addrspace(3) @named_slot
  %plain = load ptr, ptr addrspace(3) @plain_slot
  store i32 7, ptr %named
  store i32 8, ptr %plain
  ret void
}
