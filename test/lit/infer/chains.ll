; A cast is hoisted past any chain of GEPs, bitcasts, selects and phis.
; RUN: %opt %nvptx -passes=spacefold-infer -S %s | FileCheck %s
; RUN: %opt %amdgpu -passes='function(spacefold-infer)' -S %s | FileCheck %s

@scalar = addrspace(3) global float poison
@array = addrspace(3) global [10 x float] poison

; CHECK-LABEL: @constant_expressions(
; CHECK-NEXT: load i32, ptr addrspace(3) @scalar
; CHECK-NEXT: store i32 %v, ptr addrspace(3) getelementptr ([10 x float], ptr addrspace(3) @array, i{{32|64}} 0, i{{32|64}} 5)
define void @constant_expressions() {
  %v = load i32, ptr addrspacecast (ptr addrspace(3) @scalar to ptr)
  store i32 %v, ptr getelementptr ([10 x float], ptr addrspacecast (ptr addrspace(3) @array to ptr), i32 0, i32 5)
  ret void
}

; Names, flags, alignment and metadata stay.
; CHECK-LABEL: @geps_and_bitcast(
; CHECK-NEXT: %row = getelementptr inbounds float, ptr addrspace(1) %input, i32 %i
; CHECK-NEXT: %cell = getelementptr float, ptr addrspace(1) %row, i32 %j
; CHECK-NEXT: %v = load i32, ptr addrspace(1) %cell, align 2, !nontemporal
define i32 @geps_and_bitcast(ptr addrspace(1) %input, i32 %i, i32 %j) {
  %generic = addrspacecast ptr addrspace(1) %input to ptr
  %row = getelementptr inbounds float, ptr %generic, i32 %i
  %cell = getelementptr float, ptr %row, i32 %j
  %same = bitcast ptr %cell to ptr
  %v = load i32, ptr %same, align 2, !nontemporal !{i32 1}
  ret i32 %v
}

; CHECK-LABEL: @loop(
; CHECK: %y = phi ptr addrspace(3) [ %input, %entry ], [ %next, %loop ]
; CHECK: load float, ptr addrspace(3) %next
; CHECK-NOT: addrspacecast
define void @loop(ptr addrspace(3) %input) {
entry:
  %generic = addrspacecast ptr addrspace(3) %input to ptr
  br label %loop
loop:
  %y = phi ptr [ %generic, %entry ], [ %next, %loop ]
  %next = getelementptr float, ptr %y, i32 1
  %v = load float, ptr %next
  %more = fcmp one float %v, 0.0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @swapped_buffers(
; CHECK: load float, ptr addrspace(3) %from
; CHECK: store float %v, ptr addrspace(3) %to
define void @swapped_buffers(i1 %c) {
entry:
  br label %loop
loop:
  %from = phi ptr [ addrspacecast (ptr addrspace(3) @scalar to ptr), %entry ], [ %to, %loop ]
  %to = phi ptr [ addrspacecast (ptr addrspace(3) @array to ptr), %entry ], [ %from, %loop ]
  %v = load float, ptr %from
  store float %v, ptr %to
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; The second space arrives only by the back edge.
; CHECK-LABEL: @loop_changes_space(
; CHECK: load float, ptr %cell
define void @loop_changes_space(ptr addrspace(1) %heap, i1 %c) {
entry:
  br label %loop
loop:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @array to ptr), %entry ], [ %other, %loop ]
  %cell = getelementptr float, ptr %p, i32 1
  %v = load float, ptr %cell
  %other = addrspacecast ptr addrspace(1) %heap to ptr
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @selects(
; CHECK: store i32 1, ptr addrspace(3) %or_null
; CHECK: store i32 2, ptr %or_unknown
; CHECK: store i32 3, ptr %or_number
define void @selects(ptr %unknown, i1 %c) {
  %or_null = select i1 %c, ptr addrspacecast (ptr addrspace(3) @array to ptr), ptr null
  %or_unknown = select i1 %c, ptr addrspacecast (ptr addrspace(3) @array to ptr), ptr %unknown
  %or_number = select i1 %c, ptr addrspacecast (ptr addrspace(3) @array to ptr), ptr inttoptr (i64 4096 to ptr)
  store i32 1, ptr %or_null
  store i32 2, ptr %or_unknown
  store i32 3, ptr %or_number
  ret void
}

; CHECK-LABEL: @vectors(
; CHECK: @llvm.masked.gather.v2i32.v2p3(<2 x ptr addrspace(3)>
; CHECK: store <2 x i32> %v, ptr addrspace(3) %first
define void @vectors(<2 x i32> %indices, <2 x i1> %mask) {
  %lanes = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @array to ptr), <2 x i32> %indices
  %v = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %lanes, i32 4, <2 x i1> %mask, <2 x i32> poison)
  %first = extractelement <2 x ptr> %lanes, i32 0
  store <2 x i32> %v, ptr %first
  ret void
}
declare <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr>, i32, <2 x i1>, <2 x i32>)
