; RUN: %opt %nvptx -passes='print<spacefold-constraints>' -disable-output %s 2>&1 | FileCheck %s

; CHECK:      shared 0: Shared { alignment: 8, has_escaped: false }
; CHECK-NEXT: shared 1: Shared { alignment: 4, has_escaped: false }
; CHECK-NEXT: table 0: Table { alignment: 8, members: [(0, 8, Function(BodyId(0)), Some(0))] }
@tile = internal addrspace(3) global [8 x i32] undef, align 4
@methods = internal addrspace(1) constant [1 x ptr] [ptr @next], align 8

; CHECK-NEXT: body 0: @next
; CHECK-NEXT:   entered by UnknownCode with [n1], returns nodes 0..1
; CHECK-NEXT:   Gep { to: n2, from: n1, inbounds: true, bits: 64 }
; CHECK-NEXT:   Copy { to: n0, from: n2 }
; CHECK-NEXT:   Return
define internal ptr @next(ptr %p) {
  %q = getelementptr inbounds i32, ptr %p, i64 1
  ret ptr %q
}

; CHECK-NEXT: body 1: @kernel
; CHECK-NEXT:   entered by Launch with [n0]
; CHECK:        Load { to: [[METHOD:n[0-9]+]],
; CHECK:        Site { callee: Indirect([[METHOD]], 0),
; CHECK:        Seed { to: n{{[0-9]+}}, source: Shared(1) }
; CHECK:        Store { from: Some(n{{[0-9]+}}), address: n0,
define ptx_kernel void @kernel(ptr %out) {
  %method = load ptr, ptr addrspace(1) @methods
  %q = call ptr %method(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  store ptr %q, ptr %out
  ret void
}
