; Each kind of access moves, but only to a space that has an instruction for it.
; RUN: %opt %nvptx -passes=spacefold-infer -S %s | FileCheck %s --check-prefixes=CHECK,PTX
; RUN: %opt %amdgpu -passes=spacefold-infer -S %s | FileCheck %s --check-prefixes=CHECK,GCN,GCN-PLAIN
; RUN: %opt %amdgpu -passes='spacefold-infer<volatile>' -S %s | FileCheck %s --check-prefixes=CHECK,GCN,GCN-VOLATILE

; CHECK-LABEL: @atomics(
; CHECK-NEXT: atomicrmw add ptr addrspace(3) %s, i32 1 syncscope("singlethread") acq_rel
; CHECK-NEXT: cmpxchg weak ptr addrspace(3) %s, i32 0, i32 1 acquire monotonic
; CHECK-NEXT: load atomic i32, ptr addrspace(3) %s acquire
define void @atomics(ptr addrspace(3) %s) {
  %p = addrspacecast ptr addrspace(3) %s to ptr
  %a = atomicrmw add ptr %p, i32 1 syncscope("singlethread") acq_rel
  %b = cmpxchg weak ptr %p, i32 0, i32 1 acquire monotonic
  %c = load atomic i32, ptr %p acquire, align 4
  ret void
}

; CHECK-LABEL: @memory_intrinsics(
; CHECK-NEXT: @llvm.memcpy.p3.p1.i64(ptr addrspace(3) align 4 %s, ptr addrspace(1) align 8 %g, i64 %n, i1 false)
; CHECK-NEXT: @llvm.memmove.p3.p0.i64(ptr addrspace(3) %s, ptr %unknown,
; CHECK-NEXT: @llvm.memset.p1.i64(ptr addrspace(1) %g,
; CHECK-NEXT: @llvm.masked.load.v2i32.p3(ptr addrspace(3) {{(align 4 )?}}%s,
; CHECK-NEXT: @llvm.masked.store.v2i32.p1(<2 x i32> %v, ptr addrspace(1) {{(align 4 )?}}%g,
define void @memory_intrinsics(ptr addrspace(3) %s, ptr addrspace(1) %g, ptr %unknown, i64 %n, <2 x i1> %mask) {
  %p = addrspacecast ptr addrspace(3) %s to ptr
  %q = addrspacecast ptr addrspace(1) %g to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr nonnull align 4 %p, ptr align 8 %q, i64 %n, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %unknown, i64 16, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 0, i64 %n, i1 false)
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, i32 4, <2 x i1> %mask, <2 x i32> poison)
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %v, ptr %q, i32 4, <2 x i1> %mask)
  ret void
}
declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, i32, <2 x i1>, <2 x i32>)
declare void @llvm.masked.store.v2i32.p0(<2 x i32>, ptr, i32, <2 x i1>)

; Only the address moves, and never the value.
; CHECK-LABEL: @stored_pointer(
; CHECK: store ptr %p, ptr addrspace(3) %s
; CHECK: cmpxchg ptr addrspace(3) %s, ptr %p, ptr %p
define void @stored_pointer(ptr addrspace(3) %s) {
  %p = addrspacecast ptr addrspace(3) %s to ptr
  store ptr %p, ptr %p
  %r = cmpxchg ptr %p, ptr %p, ptr %p monotonic monotonic
  ret void
}

; CHECK-LABEL: @constant_memory(
; CHECK: load i32, ptr addrspace(4) %c
; CHECK: store i32 %v, ptr %p
; CHECK: @llvm.memcpy.p0.p4.i64
define void @constant_memory(ptr addrspace(4) %c) {
  %p = addrspacecast ptr addrspace(4) %c to ptr
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 4, i1 false)
  ret void
}

; CHECK-LABEL: @atomic_on_stack(
; PTX: atomicrmw add ptr %p
; GCN: atomicrmw add ptr addrspace(5) %l
define void @atomic_on_stack(ptr addrspace(5) %l) {
  %p = addrspacecast ptr addrspace(5) %l to ptr
  %a = atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

; CHECK-LABEL: @volatile(
; PTX: store volatile i32 1, ptr addrspace(3)
; PTX: store volatile i32 2, ptr %q
; GCN-PLAIN: store volatile i32 1, ptr %p
; GCN-PLAIN: store volatile i32 2, ptr %q
; GCN-VOLATILE: store volatile i32 1, ptr addrspace(3)
; GCN-VOLATILE: store volatile i32 2, ptr addrspace(5)
define void @volatile(ptr addrspace(3) %s, ptr addrspace(5) %l) {
  %p = addrspacecast ptr addrspace(3) %s to ptr
  %q = addrspacecast ptr addrspace(5) %l to ptr
  store volatile i32 1, ptr %p
  store volatile i32 2, ptr %q
  ret void
}
