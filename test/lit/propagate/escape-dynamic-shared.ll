; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s --check-prefix=ALONE
; RUN: sed 's/^; extern://' %s | %opt %amdgpu -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; empty://' %s | %opt %amdgpu -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; opencl://' %s | %opt %amdgpu -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; size://' %s | %opt %amdgpu -passes=spacefold-propagate -S | FileCheck %s
; The dynamic shared memory has many names, and a store through any of them may replace the pointer.
; ALONE: store i32 7, ptr addrspace(3) %
; CHECK: store i32 7, ptr %

@tile = internal addrspace(3) global i32 poison
@dynamic = external addrspace(3) global [0 x ptr], align 8
@extern = external addrspace(3) global [0 x i8], align 8
@empty = internal addrspace(3) global [0 x i8] poison, align 8

define amdgpu_kernel void @k(ptr %global, ptr addrspace(3) %local) {
  %second = getelementptr ptr, ptr addrspace(3) @dynamic, i32 1
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) %second
; extern: store ptr %global, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @extern, i32 8)
; empty: store ptr %global, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @empty, i32 8)
; opencl: store ptr %global, ptr addrspace(3) %local
; size: %start = call i32 @llvm.amdgcn.groupstaticsize()
; size: %offset = add i32 %start, 8
; size: %cell = inttoptr i32 %offset to ptr addrspace(3)
; size: store ptr %global, ptr addrspace(3) %cell
  %p = load ptr, ptr addrspace(3) %second
  store i32 7, ptr %p
  ret void
}
