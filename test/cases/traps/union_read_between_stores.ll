; Must NOT bring a record's stores together past a read: the union's pointer may be to the word that is read.
; CHECK-LABEL: @fill(
; CHECK: store <4 x float>
; CHECK: load float, ptr addrspace(1) %out
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %i, i32 %j, i32 %k, <4 x float> %colour, float %number) {
  %closures = alloca [128 x i64], addrspace(5)
  %extra = alloca [8 x float], addrspace(5)
  %own = addrspacecast ptr addrspace(5) %extra to ptr
  %global = addrspacecast ptr addrspace(1) %out to ptr
  %first = getelementptr i64, ptr addrspace(5) %closures, i32 %i
  %second = getelementptr i64, ptr addrspace(5) %closures, i32 %j
  %third = getelementptr i64, ptr addrspace(5) %closures, i32 %k
  store ptr %own, ptr addrspace(5) %first
  store ptr %global, ptr addrspace(5) %second
  store float %number, ptr addrspace(5) %third
  %p = load ptr, ptr addrspace(5) %closures
  %fifth = getelementptr i8, ptr %p, i64 16
  store <4 x float> %colour, ptr %p, align 4
  %seen = load float, ptr addrspace(1) %out
  store float %seen, ptr %fifth
  ret void
}
