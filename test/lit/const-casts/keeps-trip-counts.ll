; In the default pipeline the canonical form must not hide a loop's bounds from the unroller.
; RUN: %opt %nvptx -passes='default<O3>' -S %s | FileCheck %s --implicit-check-not=phi
; CHECK-COUNT-4: call void @visit

@tile = addrspace(3) global [4 x i32] poison
declare void @visit(ptr)

define void @walk() {
entry:
  br label %loop
loop:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %entry ], [ %next, %loop ]
  call void @visit(ptr %p)
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %done = icmp eq ptr %next, getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 16)
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
