; RUN: %opt %nvptx -passes=debugify,spacefold-propagate -S %s | FileCheck %s
; The merge of the direct calls comes before the debug records of its block.
; CHECK:      call.end:
; CHECK-NEXT: phi i32

@tile = internal addrspace(3) global i32 poison

define internal i32 @read(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define internal i32 @take(ptr %p) {
  %v = atomicrmw xchg ptr %p, i32 0 monotonic
  ret i32 %v
}

define ptx_kernel void @k(ptr %out, i1 %c) {
  %f = select i1 %c, ptr @read, ptr @take
  %v = call i32 %f(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  %w = call i32 %f(ptr %out)
  %sum = add i32 %v, %w
  store i32 %sum, ptr %out
  ret void
}
