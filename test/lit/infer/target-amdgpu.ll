; What AMDGPU's TargetTransformInfo assumes, proves and rewrites.
; RUN: %opt %amdgpu -passes=spacefold-infer -S %s | FileCheck %s --check-prefixes=CHECK,CONTRACT
; RUN: %opt %amdgpu -passes='spacefold-infer<no-launch-contract>' -S %s | FileCheck %s --check-prefixes=CHECK,NO-CONTRACT

@tile = addrspace(3) global i32 poison
@table = addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @tile to ptr)

; CHECK-LABEL: @from_constant_memory(
; CONTRACT: store i32 1, ptr addrspace(1)
; NO-CONTRACT: store i32 1, ptr %p
; CHECK: store i32 2, ptr %shared
define void @from_constant_memory(ptr addrspace(4) %arguments) {
  %p = load ptr, ptr addrspace(4) %arguments
  store i32 1, ptr %p
  %shared = load ptr, ptr addrspace(4) @table
  store i32 2, ptr %shared
  ret void
}

; CHECK-LABEL: @assumed_in_one_arm(
; CHECK: store i32 1, ptr addrspace(3)
; CHECK: store i32 2, ptr %p
define void @assumed_in_one_arm(ptr %p, i1 %c) {
  br i1 %c, label %known, label %join
known:
  %is = call i1 @llvm.amdgcn.is.shared(ptr %p)
  call void @llvm.assume(i1 %is)
  store i32 1, ptr %p
  br label %join
join:
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @tests_of_the_space(
; CHECK: call void @results(i1 true, i1 false, i1 %unless_null)
define void @tests_of_the_space(ptr addrspace(3) %s) {
  %p = addrspacecast ptr addrspace(3) %s to ptr
  %yes = call i1 @llvm.amdgcn.is.shared(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  %no = call i1 @llvm.amdgcn.is.private(ptr %p)
  %unless_null = call i1 @llvm.amdgcn.is.shared(ptr %p)
  call void @results(i1 %yes, i1 %no, i1 %unless_null)
  ret void
}
declare void @results(i1, i1, i1)

; An integer round trip is a cast only between spaces that read the bits alike.
; CHECK-LABEL: @through_integers(
; CHECK: store i32 1, ptr addrspace(1) %g
; CHECK: store i32 2, ptr %q
define void @through_integers(ptr addrspace(1) %g, ptr addrspace(3) %s) {
  %i = ptrtoint ptr addrspace(1) %g to i64
  %p = inttoptr i64 %i to ptr
  store i32 1, ptr %p
  %j = ptrtoint ptr addrspace(3) %s to i64
  %q = inttoptr i64 %j to ptr
  store i32 2, ptr %q
  ret void
}

; CHECK-LABEL: @queries(
; CHECK: @llvm.objectsize.i32.p3(ptr addrspace(3) @tile
define i32 @queries() {
  %size = call i32 @llvm.objectsize.i32.p0(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i1 true, i1 false, i1 false)
  ret i32 %size
}
