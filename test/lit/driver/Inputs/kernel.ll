; AMDGPU moves the volatile stores to shared memory only under the `volatile` option, and stock LLVM never does.
define amdgpu_kernel void @kernel(ptr addrspace(3) %tile, i32 %i, ptr addrspace(1) %done) {
  %generic = addrspacecast ptr addrspace(3) %tile to ptr
  store volatile i32 1, ptr %generic
  %next = getelementptr inbounds i32, ptr %generic, i32 %i
  store volatile i32 2, ptr %next
  store volatile i32 3, ptr addrspace(1) %done
  ret void
}

define void @untouched() {
  ret void
}
