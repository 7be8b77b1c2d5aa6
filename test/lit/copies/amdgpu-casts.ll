; Copies from shared memory, whose addresses are narrow and need an aperture to become generic.
; RUN: %opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 -passes=spacefold-copies -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %t.ll -o /dev/null

@a = external addrspace(4) constant [4 x i32], align 4

; CHECK-LABEL: @two_spaces(
; CHECK-SAME:  #[[WITHDRAWN:[0-9]+]] {
; CHECK-NEXT:  addrspacecast ptr addrspace(3) %tile to ptr
define amdgpu_kernel void @two_spaces(ptr addrspace(3) noalias readonly %tile, ptr addrspace(1) %out, i1 %c) #0 {
  %x = alloca [4 x i32], align 4, addrspace(5)
  %y = alloca [4 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p3.i64(ptr addrspace(5) %x, ptr addrspace(3) align 4 %tile, i64 16, i1 false)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %y, ptr addrspace(4) @a, i64 16, i1 false)
  %p = select i1 %c, ptr addrspace(5) %x, ptr addrspace(5) %y
  %v = load i32, ptr addrspace(5) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; Eight bytes before a tile at zero, a cast would give an address from which the offset carries out of the aperture.
; CHECK-LABEL: @start_before_the_source(
; CHECK-NEXT:  alloca
define amdgpu_kernel void @start_before_the_source(ptr addrspace(3) noalias readonly %tile, ptr addrspace(1) %out, i1 %c) {
  %x = alloca [4 x i32], align 4, addrspace(5)
  %y = alloca [4 x i32], align 4, addrspace(5)
  %half = getelementptr inbounds i8, ptr addrspace(5) %x, i32 8
  call void @llvm.memcpy.p5.p3.i64(ptr addrspace(5) %half, ptr addrspace(3) align 4 %tile, i64 8, i1 false)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %y, ptr addrspace(4) @a, i64 16, i1 false)
  %either = select i1 %c, ptr addrspace(5) %x, ptr addrspace(5) %y
  %p = getelementptr inbounds i8, ptr addrspace(5) %either, i32 8
  %v = load i32, ptr addrspace(5) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK: attributes #[[WITHDRAWN]] = { "amdgpu-no-heap-ptr" "target-cpu"="gfx803" }
attributes #0 = { "amdgpu-no-heap-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-queue-ptr" }
