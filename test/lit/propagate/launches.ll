; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s --check-prefix=ALONE
; RUN: sed 's/^; direct://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; nested://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; indirect://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; Shared memory belongs to one launch. Only a helper that the kernel itself may call can replace its pointer.
; ALONE: store i32 7, ptr addrspace(3) %
; CHECK: store i32 7, ptr %

@tile = internal addrspace(3) global i32 poison
@slot = internal addrspace(3) global ptr poison, align 8
@actions = internal constant [2 x ptr] [ptr @replace, ptr @nested]

define internal void @replace(ptr %global) {
  store ptr %global, ptr addrspace(3) @slot
  ret void
}

define internal void @nested(ptr %global) {
  call void @replace(ptr %global)
  ret void
}

define ptx_kernel void @k(ptr %global, i32 %i) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @slot
; direct: call void @replace(ptr %global)
; nested: call void @nested(ptr %global)
; indirect: %entry = getelementptr inbounds ptr, ptr @actions, i32 %i
; indirect: %action = load ptr, ptr %entry
; indirect: call void %action(ptr %global)
  fence seq_cst
  %p = load ptr, ptr addrspace(3) @slot
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @other(ptr %global) {
  call void @replace(ptr %global)
  store ptr addrspacecast (ptr addrspace(3) @slot to ptr), ptr %global
  ret void
}
