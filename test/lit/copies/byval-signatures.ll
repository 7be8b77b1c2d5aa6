; Helpers whose signature or calls limit what can be passed in place of a byval argument.
; RUN: %opt %nvptx -passes=spacefold-copies -S %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not=define < %t.ll
; RUN: llc %nvptx %t.ll -o /dev/null

%Pair = type { i32, i32 }
%Big = type [64 x float]

@weights = external addrspace(4) constant %Big, align 4

; A result's address must stay the first or second parameter.
; CHECK: define internal void @returns_in_memory(ptr byval(%Pair) align 4 %pair, ptr sret(i64) %result)
define internal void @returns_in_memory(ptr byval(%Pair) align 4 %pair, ptr sret(i64) %result) {
  %both = load i64, ptr %pair, align 4
  store i64 %both, ptr %result
  ret void
}

; CHECK: define i32 @recursive(ptr byval(%Pair) align 4 %pair, ptr %next)
define i32 @recursive(ptr byval(%Pair) align 4 %pair, ptr %next) {
entry:
  %v = load i32, ptr %pair
  %again = icmp eq i32 %v, 0
  br i1 %again, label %deeper, label %done
deeper:
  %after = getelementptr %Pair, ptr %next, i64 1
  %w = call i32 @recursive(ptr byval(%Pair) align 4 %next, ptr %after)
  ret i32 %w
done:
  ret i32 %v
}

; A store to this one may be invented.
; CHECK: define internal float @may_write(ptr writable byval(
define internal float @may_write(ptr writable byval(%Big) align 4 %table, i32 %i) {
  %p = getelementptr inbounds float, ptr %table, i32 %i
  %v = load float, ptr %p
  ret float %v
}

define internal float @inner(ptr byval(%Big) align 4 %table, i32 %i) {
  %p = getelementptr inbounds float, ptr %table, i32 %i
  %v = load float, ptr %p
  ret float %v
}

define internal float @outer(ptr byval(%Big) align 4 %table, i32 %i) {
  %v = call float @inner(ptr byval(%Big) align 4 %table, i32 %i)
  ret float %v
}

; CHECK: define void @caller(
; CHECK: call float @may_write(ptr byval(
; CHECK: [[WEIGHTS:%.*]] = call ptr addrspace(4) @llvm.ptr.annotation.p4.p0(ptr addrspace(4) @weights,
; CHECK-NEXT: call float @outer(ptr addrspace(4) [[WEIGHTS]],
define void @caller(ptr %pair, ptr %result, i32 %i) {
  call void @returns_in_memory(ptr byval(%Pair) align 4 %pair, ptr sret(i64) %result)
  %a = call i32 @recursive(ptr byval(%Pair) align 4 %pair, ptr %result)
  %b = call float @may_write(ptr byval(%Big) align 4 addrspacecast (ptr addrspace(4) @weights to ptr), i32 %i)
  %c = call float @outer(ptr byval(%Big) align 4 addrspacecast (ptr addrspace(4) @weights to ptr), i32 %i)
  ret void
}

; One copy serves the recursive calls too.
; CHECK: define internal i32 @recursive.private(i32 %0, ptr %next)
; CHECK: call i32 @recursive.private(i32

; CHECK: define internal float @outer(ptr addrspace(4) %table,
; CHECK: call float @inner(ptr addrspace(4)
; CHECK: define internal float @inner(ptr addrspace(4) %table,
