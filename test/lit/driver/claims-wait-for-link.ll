; No pass claims anything before a link, on either target.
; RUN: opt %amdgpu -S %s -o %t.amdgpu.ll
; RUN: sed 's/amdgpu_kernel/ptx_kernel/' %s | opt %nvptx -S -o %t.nvptx.ll
; DEFINE: %{claims} = %opt -S -passes=spacefold-infer,spacefold-privatise,spacefold-propagate,spacefold-hidden-args
; RUN: %{claims} '-spacefold-options=closed-world;before-link' %t.amdgpu.ll | FileCheck %s --check-prefix=BEFORE
; RUN: %{claims} '-spacefold-options=closed-world;before-link' %t.nvptx.ll | FileCheck %s --check-prefix=BEFORE
; RUN: %{claims} -spacefold-options=closed-world %t.amdgpu.ll | FileCheck %s --check-prefixes=LAST,HIDDEN
; RUN: %{claims} -spacefold-options=closed-world %t.nvptx.ll | FileCheck %s --check-prefix=LAST

@tile = addrspace(3) global i32 undef

; BEFORE: define void @helper(ptr %p)
; BEFORE-NEXT: store i32 1, ptr %p
; LAST: define internal void @helper(ptr addrspace(3) %p)
define void @helper(ptr %p) {
  store i32 1, ptr %p
  ret void
}

; BEFORE: store i32 2, ptr %generic
; LAST: store i32 2, ptr addrspace(3) %cell
define amdgpu_kernel void @kernel(ptr addrspace(3) %cell) {
  %generic = addrspacecast ptr addrspace(3) %cell to ptr
  store i32 2, ptr %generic
  call void @helper(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

; BEFORE-NOT: "amdgpu-no-
; HIDDEN: "amdgpu-no-hostcall-ptr"
