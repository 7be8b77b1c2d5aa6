; Whether a cast can be made is the target's answer: one input, three results.
; RUN: %opt %amdgpu -passes=spacefold-copies -S %s | FileCheck %s --check-prefixes=CHECK,GPU,AMDGPU
; RUN: %opt %nvptx -passes=spacefold-copies -S %s | FileCheck %s --check-prefixes=CHECK,GPU,NVPTX
; RUN: %opt -passes=spacefold-copies -S %s | FileCheck %s --check-prefixes=CHECK,NONE

@in_global = external addrspace(1) constant [8 x i32], align 4

declare i32 @takes_generic(ptr nocapture readonly)
declare i32 @takes_space_4(ptr addrspace(4) nocapture readonly)

; Both GPUs can cast a global address to a generic one.
; CHECK-LABEL: @to_generic(
; GPU-NEXT:    call i32 @takes_generic(ptr addrspacecast (ptr addrspace(1) @in_global to ptr))
; NONE-NEXT:   alloca
; NONE:        call i32 @takes_generic(ptr %generic)
define i32 @to_generic() {
  %copy = alloca [8 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %copy, ptr addrspace(1) @in_global, i64 32, i1 false)
  %generic = addrspacecast ptr addrspace(5) %copy to ptr
  %v = call i32 @takes_generic(ptr %generic)
  ret i32 %v
}

; Only on AMDGPU is space 4 a view of global memory.
; CHECK-LABEL: @to_space_4(
; AMDGPU-NEXT: call i32 @takes_space_4(ptr addrspace(4) addrspacecast (ptr addrspace(1) @in_global to ptr addrspace(4)))
; NVPTX-NEXT:  alloca
; NONE-NEXT:   alloca
define i32 @to_space_4() {
  %copy = alloca [8 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %copy, ptr addrspace(1) @in_global, i64 32, i1 false)
  %generic = addrspacecast ptr addrspace(5) %copy to ptr
  %narrow = addrspacecast ptr %generic to ptr addrspace(4)
  %v = call i32 @takes_space_4(ptr addrspace(4) %narrow)
  ret i32 %v
}

; A load looks through the cast, and needs none.
; CHECK-LABEL: @no_cast_needed(
; CHECK-NEXT:  %p = getelementptr inbounds i32, ptr addrspace(1) @in_global, i32 %i
; CHECK-NEXT:  load i32, ptr addrspace(1) %p
define i32 @no_cast_needed(i32 %i) {
  %copy = alloca [8 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %copy, ptr addrspace(1) @in_global, i64 32, i1 false)
  %generic = addrspacecast ptr addrspace(5) %copy to ptr
  %p = getelementptr inbounds i32, ptr %generic, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}
