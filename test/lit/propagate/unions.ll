; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: opt -O3 %t.ll | llc %amdgpu -verify-machineinstrs -o /dev/null
; On this processor a generic address can name another lane's stack.
; RUN: %opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -passes=spacefold-propagate -S %s | not grep is.private

target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-A5"

; CHECK-LABEL: @record(
; CHECK: [[P:%.*]] = call ptr @llvm.ptr.annotation{{.*}}(ptr %p,
; CHECK-NEXT: call i1 @llvm.amdgcn.is.private(ptr [[P]])
; CHECK: load <4 x float>, ptr addrspace(5)
; CHECK-NEXT: load float, ptr addrspace(5)
; CHECK: call i1 @llvm.amdgcn.is.shared(ptr [[P]])
; CHECK: load <4 x float>, ptr addrspace(3)
; CHECK: load <4 x float>, ptr addrspace(1)
; CHECK: space.end:
; CHECK: call i1 @llvm.amdgcn.is.private
; CHECK: store float {{.*}}, ptr addrspace(5)
; CHECK-NEXT: store <4 x float> {{.*}}, ptr addrspace(5)
define amdgpu_kernel void @record(i32 %i, i32 %j, float %number) {
  %closures = alloca [8 x i64], addrspace(5)
  %extra = alloca [8 x float], addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %extra to ptr
  %one = getelementptr i64, ptr addrspace(5) %closures, i32 %i
  %other = getelementptr i64, ptr addrspace(5) %closures, i32 %j
  store ptr %generic, ptr addrspace(5) %one
  store float %number, ptr addrspace(5) %other
  %p = load ptr, ptr addrspace(5) %closures
  %fifth = getelementptr i8, ptr %p, i64 16
  %a = load <4 x float>, ptr %p, align 4
  %b = load float, ptr %fifth
  store float %b, ptr %fifth
  store <4 x float> %a, ptr %p, align 4
  ret void
}

; No two of these may be made together, and none is long enough alone.
; CHECK-LABEL: @apart(
; CHECK-NOT: call i1
; CHECK: ret void
define amdgpu_kernel void @apart(ptr addrspace(1) %out, i32 %i, i32 %j, float %number) {
  %closures = alloca [8 x i64], addrspace(5)
  %extra = alloca [8 x float], addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %extra to ptr
  %one = getelementptr i64, ptr addrspace(5) %closures, i32 %i
  %other = getelementptr i64, ptr addrspace(5) %closures, i32 %j
  store ptr %generic, ptr addrspace(5) %one
  store float %number, ptr addrspace(5) %other
  %p = load ptr, ptr addrspace(5) %closures
  %fifth = getelementptr i8, ptr %p, i64 16
  %a = load <4 x float>, ptr %p, align 4
  store float 0.0, ptr addrspace(1) %out
  %b = load float, ptr %fifth
  fence acquire
  %c = load <4 x float>, ptr %p, align 4
  %d = load volatile float, ptr %fifth
  store <4 x float> %a, ptr %p, align 4
  %e = load float, ptr addrspace(1) %out
  store float %e, ptr %fifth
  ret void
}
