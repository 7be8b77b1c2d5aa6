; Replacing the inner cast makes the first constant equal to the second.
; RUN: %opt %amdgpu -passes=spacefold-window-casts -S %s | not grep "@lds, i32 -4"

@lds = internal addrspace(3) global [64 x i32] undef
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
  store ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) addrspacecast (ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @lds, i32 -4) to ptr), i64 8) to ptr addrspace(3)), i32 -8) to ptr), ptr addrspace(1) %o
  store volatile ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) addrspacecast (ptr getelementptr (i8, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @lds to ptr), i64 -4), i64 8) to ptr addrspace(3)), i32 -8) to ptr), ptr addrspace(1) %o
  ret void
}
