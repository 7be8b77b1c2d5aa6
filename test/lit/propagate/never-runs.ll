; RUN: %opt %amdgpu -passes=spacefold -S %s | FileCheck %s --implicit-check-not='to ptr addrspace(3)'
; LLVM 20 and 21 move the store to constant memory by themselves.
; RUN: %if llvm22+ %{ %opt %amdgpu -O3 -S %s | FileCheck %s --check-prefix=O3 %}
; Code that never runs may contradict what is known of a pointer. It must still be code that the target has.

@table = addrspace(4) externally_initialized global [16 x i32] zeroinitializer

; CHECK-LABEL: define internal i32 @writes_if_told(
; CHECK: store i32 1, ptr addrspace(1)
; CHECK: load i32, ptr addrspace(4)
; O3: store i32 1, ptr addrspace(1)
define internal i32 @writes_if_told(ptr %p, i1 %writes) noinline {
  br i1 %writes, label %write, label %read
write:
  store i32 1, ptr %p
  br label %read
read:
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: define internal i32 @assumes_if_told(
; CHECK: load i32, ptr addrspace(4)
define internal i32 @assumes_if_told(ptr %p, i1 %is.shared, i32 %i) noinline {
  br i1 %is.shared, label %read, label %skip
read:
  %test = call i1 @llvm.amdgcn.is.shared(ptr %p)
  call void @llvm.assume(i1 %test)
  %item = getelementptr inbounds i32, ptr %p, i32 %i
  %value = load i32, ptr %item
  ret i32 %value
skip:
  ret i32 0
}

; CHECK-LABEL: define amdgpu_kernel void @k(
define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %never, i32 %i) {
  %p = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(4) @table to ptr), i32 %i
  %a = call i32 @writes_if_told(ptr %p, i1 %never)
  %b = call i32 @assumes_if_told(ptr %p, i1 %never, i32 %i)
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
