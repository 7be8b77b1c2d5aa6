; Both back ends can emit the canonical form in an initialiser.
; RUN: %opt %nvptx -passes=spacefold-const-casts %s | llc -mcpu=sm_90 | FileCheck %s --check-prefix=PTX
; RUN: %opt %amdgpu -passes=spacefold-const-casts %s | llc -mcpu=gfx942 | FileCheck %s --check-prefix=GCN

; PTX: cursor = generic(heap)+12
; GCN: .quad heap+12
@heap = addrspace(1) global [16 x i32] zeroinitializer
@cursor = addrspace(1) global ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(1) @heap to ptr), i64 3)
