; NVPTX erases a long memmove between two spaces. Each function must still store, whichever pass has seen it.
; DEFINE: %{mend} = %opt -passes='spacefold-memmoves<before-link>' -S
; RUN: %opt %nvptx -passes=spacefold-infer %s | %{mend} | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold-propagate %s | %{mend} | FileCheck %s
; With no link to come, each long copy that shows a space becomes a loop.
; RUN: %opt %nvptx -passes=spacefold-propagate,spacefold-memmoves -S %s \
; RUN:   | FileCheck %s --check-prefix=LOOPS --implicit-check-not='call void @llvm.mem'
; LOOPS: call void @llvm.memmove.p0.p3.i64({{.*}} i64 127,
; RUN: %opt %nvptx -passes=spacefold-propagate,spacefold-memmoves %s \
; RUN:   | llc -mcpu=sm_80 | FileCheck %s --check-prefixes=PTX,CALL,GIVEN
; RUN: %opt %nvptx -passes=spacefold-infer %s | llc -mcpu=sm_80 | FileCheck %s --check-prefix=PTX
; RUN: %opt %nvptx -passes=spacefold-propagate %s | llc -mcpu=sm_80 | FileCheck %s --check-prefixes=PTX,CALL
; RUN: %opt %nvptx -O3 %s | llc -mcpu=sm_80 | FileCheck %s --check-prefixes=PTX,CALL,GIVEN

@tile = addrspace(3) global [64 x i32] undef

; CHECK-LABEL: @apart(
; CHECK: call void @llvm.memcpy.p1.p3.i64(
; PTX-LABEL: .func apart(
; PTX: st.global
define void @apart(ptr addrspace(1) %out, i64 %n) {
  %to = addrspacecast ptr addrspace(1) %out to ptr
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @one_is_unknown(
; CHECK: call void @llvm.memmove.p0.p0.i64(
; PTX-LABEL: .func one_is_unknown(
; PTX: st.{{[bu]}}8
define void @one_is_unknown(ptr %to) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 128, i1 false)
  ret void
}

; CHECK-LABEL: @short(
; CHECK: call void @llvm.memmove.p0.p3.i64(
; PTX-LABEL: .func short(
; PTX: st.{{[bu]}}8
define void @short(ptr %to) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 127, i1 false)
  ret void
}

; CHECK-LABEL: @same_space(
; CHECK: call void @llvm.memmove.p3.p3.i64(
; PTX-LABEL: .func same_space(
; PTX: st.shared
define void @same_space(ptr addrspace(3) %cell, i64 %n) {
  %to = addrspacecast ptr addrspace(3) %cell to ptr
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @given(
; CHECK: call void @llvm.memmove.p0.p0.i64(
; GIVEN-LABEL: .func given(
; GIVEN: st.{{[bu]}}8
define void @given(ptr %to, ptr addrspace(3) %from, i64 %n) {
  call void @llvm.memmove.p0.p3.i64(ptr %to, ptr addrspace(3) %from, i64 %n, i1 false)
  ret void
}

; CALL-LABEL: .func helper(
; CALL: st.global
define internal void @helper(ptr %to, ptr %from, i64 %n) noinline {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

define ptx_kernel void @kernel(ptr %out, i64 %n) {
  call void @helper(ptr %out, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %n)
  ret void
}
