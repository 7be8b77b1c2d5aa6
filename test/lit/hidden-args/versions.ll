; What needs the queue pointer depends on the processor and the code object version.
; DEFINE: %{run} = %opt -mtriple=amdgcn-amd-amdhsa -passes=spacefold-hidden-args -pass-remarks-missed=spacefold -disable-output
; DEFINE: %{check} = FileCheck %s --implicit-check-not=kept
; RUN: sed s/VERSION/400/ %s | %{run} -mcpu=gfx803 2>&1 | %{check} --check-prefixes=CHECK,TRAP,APERTURE,FOUR
; RUN: sed s/VERSION/500/ %s | %{run} -mcpu=gfx803 2>&1 | %{check} --check-prefixes=CHECK,TRAP
; RUN: sed s/VERSION/400/ %s | %{run} -mcpu=gfx900 2>&1 | %{check} --check-prefixes=CHECK,FOUR
; RUN: sed s/VERSION/600/ %s | %{run} -mcpu=gfx1100 2>&1 | %{check}
; With neither stated, all remain possible.
; RUN: grep -v '^!' %s | %{run} 2>&1 | %{check} --check-prefixes=CHECK,TRAP,APERTURE,FOUR
; RUN: sed s/VERSION/700/ %s | %{run} 2>&1 | %{check} --check-prefix=FUTURE

; FUTURE: hidden arguments kept: their layout is not known for code object version flag 700

@tile = addrspace(3) global i32 poison

; CHECK: hidden_queue_ptr kept: the back end needs it in asks
define amdgpu_kernel void @asks() {
  call ptr addrspace(4) @llvm.amdgcn.queue.ptr()
  ret void
}

; TRAP: hidden_queue_ptr kept: the back end needs it in traps
define amdgpu_kernel void @traps() {
  call void @llvm.trap()
  unreachable
}

; APERTURE: hidden_queue_ptr kept: the back end needs it in casts
define amdgpu_kernel void @casts(ptr addrspace(5) %p) {
  addrspacecast ptr addrspace(5) %p to ptr
  ret void
}

; APERTURE: hidden_queue_ptr kept: the back end needs it in casts_a_constant
define amdgpu_kernel void @casts_a_constant() {
  store i32 0, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 1)
  ret void
}

; APERTURE: hidden_queue_ptr kept: the back end needs it in tests_a_space
define amdgpu_kernel void @tests_a_space(ptr %p) {
  call i1 @llvm.amdgcn.is.shared(ptr %p)
  ret void
}

; The back end compares the two addresses in the flat space.
; APERTURE: hidden_queue_ptr kept: the back end needs it in moves_to_shared
define amdgpu_kernel void @moves_to_shared(ptr addrspace(3) %to, ptr %from, i64 %size) {
  call void @llvm.memmove.p3.p0.i64(ptr addrspace(3) %to, ptr %from, i64 %size, i1 false)
  ret void
}

define void @variadic(i32 %count, ...) {
  ret void
}

; The back end passes the flat address of a stack buffer.
; APERTURE: hidden_queue_ptr kept: the back end needs it in calls_variadic
define amdgpu_kernel void @calls_variadic() {
  call void (i32, ...) @variadic(i32 1, i32 2)
  ret void
}

define linkonce_odr void @inline() {
  ret void
}

; The linker may pick a version that still has the casts which this one has lost.
; APERTURE: hidden_queue_ptr kept: unknown code is called in calls_inline
define amdgpu_kernel void @calls_inline() {
  call void @inline()
  ret void
}

; FOUR: hidden_completion_action kept: it may be read in reads_byte_40
define amdgpu_kernel void @reads_byte_40() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 40
  load volatile i8, ptr addrspace(4) %p
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 VERSION}
