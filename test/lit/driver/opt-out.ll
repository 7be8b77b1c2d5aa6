; Every pass, alone and together, leaves such a function as it is.
; RUN: opt %amdgpu -S %s -o %t.before
; RUN: %opt %amdgpu -passes=spacefold -S %s | diff %t.before -
; RUN: sed 's/"spacefold-off"/optnone noinline/' %s > %t.optnone.ll
; RUN: opt %amdgpu -S %t.optnone.ll -o %t.before
; RUN: %opt %amdgpu -passes=spacefold -S %t.optnone.ll | diff %t.before -
; RUN: sed 's/"spacefold-off"//' %s | %opt %amdgpu -passes=spacefold -S | FileCheck %s
; CHECK: load float, ptr addrspace(3)

@tile = addrspace(3) global [4 x i32] poison
@table = addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %i) "spacefold-off" {
  %copy = alloca [4 x i32], addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @table, i64 16, i1 false)
  %slot = getelementptr i32, ptr addrspace(5) %copy, i32 %i
  %entry = load i32, ptr addrspace(5) %slot
  %bits = load i32, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 4)
  %number = bitcast i32 %bits to float
  %to = getelementptr float, ptr addrspace(1) %out, i32 %entry
  store float %number, ptr addrspace(1) %to
  ret void
}
