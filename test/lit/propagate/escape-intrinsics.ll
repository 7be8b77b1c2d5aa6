; RUN: %opt %nvptx -passes='spacefold-propagate' -S %s | FileCheck %s --check-prefix=ESCAPES --implicit-check-not='i32 7, ptr addrspace'
; RUN: sed -e '/; escape$/d' -e 's/^; twin://' %s | %opt %nvptx -passes='spacefold-propagate' -S | FileCheck %s --check-prefix=TWIN --implicit-check-not='i32 7, ptr %'
; Each store of 7 must stay generic. In the twin, which lacks the marked lines, each must be narrowed.
; ESCAPES: store i32 7, ptr %
; TWIN: store i32 7, ptr addrspace
;
; REQUIRES: llvm22+
; An intrinsic runs other code, or reads a register.

declare void @unknown()
declare amdgpu_gfx_whole_wave void @whole_wave(i1)

define ptx_kernel void @whole_wave_call(ptr %table) {
  call void (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @whole_wave) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @coroutine(ptr %table) {
  call void @llvm.coro.resume(ptr %table) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @patch_point(ptr %table) {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 0, i32 16, ptr @unknown, i32 0) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @register(ptr %table) {
  %sp = call i64 @llvm.read_volatile_register.i64(metadata !{!"sp"}) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @state_point(ptr %table) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @unknown, i32 0, i32 0, i32 0, i32 0) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}

define ptx_kernel void @deoptimisation(ptr %table) {
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  call void (...) @llvm.experimental.deoptimize.isVoid() [ "deopt"() ] ; escape
  ret void
}

define ptx_kernel void @branch_funnel(ptr %table) {
  call void (...) @llvm.icall.branch.funnel(ptr %table, ptr null, ptr @unknown) ; escape
  %p = load ptr, ptr %table
  store i32 7, ptr %p
  ret void
}
