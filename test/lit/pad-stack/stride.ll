; RUN: %opt %amdgpu -passes=spacefold-pad-stack -S %s | FileCheck %s

target datalayout = "e-p:64:64-p3:32:32-p5:32:32-A5"

; CHECK-LABEL: @strides_down(
; CHECK: alloca [512 x i8]
define void @strides_down(i32 %start, i32 %stride) {
entry:
  %array = alloca [64 x i32], addrspace(5)
  %first = getelementptr i32, ptr addrspace(5) %array, i32 %start
  %back = sub i32 0, %stride
  br label %loop
loop:
  %p = phi ptr addrspace(5) [ %first, %entry ], [ %next, %loop ]
  %next = getelementptr i32, ptr addrspace(5) %p, i32 %back
  %more = icmp uge ptr addrspace(5) %next, %array
  br i1 %more, label %loop, label %end
end:
  ret void
}
