; Memory that a helper is lent stays as it is only while no other thread is let go on.
; RUN: %opt %amdgpu -passes=spacefold-copies -S %s | FileCheck %s

; CHECK-LABEL: @alone(
; CHECK-NEXT:  getelementptr inbounds i32, ptr addrspace(3) %tile, i32 %i
define i32 @alone(ptr addrspace(3) noalias readonly %tile, i32 %i) {
  %copy = alloca [8 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p3.i64(ptr addrspace(5) %copy, ptr addrspace(3) align 4 %tile, i64 32, i1 false)
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; After the barrier, a faster thread returns and fills the tile again.
; CHECK-LABEL: @snapshot_before_a_barrier(
; CHECK-NEXT:  alloca
define i32 @snapshot_before_a_barrier(ptr addrspace(3) noalias readonly %tile, i32 %i) {
  %copy = alloca [8 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p3.i64(ptr addrspace(5) %copy, ptr addrspace(3) align 4 %tile, i64 32, i1 false)
  call void @llvm.amdgcn.s.barrier()
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: @own_parameter_across_a_barrier(
; CHECK-NEXT:  call void @llvm.amdgcn.s.barrier()
; CHECK-NEXT:  getelementptr inbounds i32, ptr addrspace(5) %given, i32 %i
define i32 @own_parameter_across_a_barrier(ptr addrspace(5) byval([8 x i32]) align 4 %given, i32 %i) {
  %copy = alloca [8 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) %copy, ptr addrspace(5) %given, i64 32, i1 false)
  call void @llvm.amdgcn.s.barrier()
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}
