; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s
; LLVM 19's back end crashes on any internal function that nothing calls.
; RUN: %if llvm20+ %{ %opt %amdgpu -passes=spacefold-propagate %s | llc %amdgpu -filetype=null %}
; A private function takes a pointer in its own space when it has no use for the generic one.

@tile = internal addrspace(3) global [8 x i32] poison

; Zero is a valid shared address, so `nonnull` goes.
; CHECK-LABEL: define internal void @narrowed(ptr addrspace(3) noundef align 4 dereferenceable(4) %p)
; CHECK-NEXT: store i32 1, ptr addrspace(3) %p
define internal void @narrowed(ptr noundef nonnull align 4 dereferenceable(4) %p) {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: define internal void @passes_on(ptr addrspace(3) %p)
; CHECK-NEXT: %next = getelementptr inbounds i32, ptr addrspace(3) %p
; CHECK-NEXT: call void @narrowed(ptr addrspace(3) %next)
define internal void @passes_on(ptr %p) {
  %next = getelementptr inbounds i32, ptr %p, i64 1
  call void @narrowed(ptr %next)
  ret void
}

; CHECK-LABEL: define internal i64 @needs_the_bits(ptr %p)
; CHECK: store i32 2, ptr addrspace(3)
define internal i64 @needs_the_bits(ptr %p) {
  store i32 2, ptr %p
  %bits = ptrtoint ptr %p to i64
  ret i64 %bits
}

; The program's own cast is right only when it runs. As a parameter, the load could be hoisted past the test.
; CHECK-LABEL: define internal i32 @casts_if_told(ptr noundef align 4 dereferenceable(4) %p, i1 %is.global)
define internal i32 @casts_if_told(ptr noundef align 4 dereferenceable(4) %p, i1 %is.global) {
  br i1 %is.global, label %read, label %skip
read:
  %global = addrspacecast ptr %p to ptr addrspace(1)
  %value = load i32, ptr addrspace(1) %global
  ret i32 %value
skip:
  ret i32 0
}

; CHECK-LABEL: define amdgpu_kernel void @k(ptr %global)
; CHECK: call void @passes_on(ptr addrspace(3) @tile)
define amdgpu_kernel void @k(ptr %global) {
  call void @passes_on(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call i64 @needs_the_bits(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call i32 @casts_if_told(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i1 false)
  call i32 @casts_if_told(ptr %global, i1 true)
  ret void
}

; Nothing calls this, but the back end must still accept it.
@word = addrspace(1) global i32 0
define internal void @dead() {
  call void @narrowed(ptr addrspacecast (ptr addrspace(1) @word to ptr))
  ret void
}

; A `musttail` call needs its caller's type.
; CHECK-LABEL: define internal void @jumps(ptr %p)
; CHECK: store i32 3, ptr addrspace(3)
declare void @elsewhere(ptr)
define internal void @jumps(ptr %p) {
  store i32 3, ptr %p
  musttail call void @elsewhere(ptr null)
  ret void
}

define amdgpu_kernel void @calls_jumps() {
  call void @jumps(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}
