; A call that has become direct can be inlined. LLVM must not then see that the guarded atomic is on constant memory,
; which has none.
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: opt -O3 %t.ll | llc %nvptx | FileCheck %s --check-prefix=PTX

; With nothing opaque and nothing kept from the inliner, it does.
; RUN: sed -E 's/call ptr @llvm.ptr.annotation.p0.p0\((ptr .*), ptr null, ptr null, i32 [12],.*/getelementptr i8, \1, i64 0/; s/ noinline//' %t.ll \
; RUN:   | opt -passes='default<O3>,infer-address-spaces' -S | FileCheck %s --check-prefix=UNSEALED
; UNSEALED: atomicrmw add ptr {{addrspace\(4\)|addrspacecast \(ptr addrspace\(4\)}}

@table = addrspace(4) constant i32 1

define internal void @bump(ptr %p, i1 %writable) {
  br i1 %writable, label %write, label %exit
write:
  %old = atomicrmw add ptr %p, i32 1 monotonic
  br label %exit
exit:
  ret void
}

define internal void @ignore(ptr %p, i1 %writable) {
  ret void
}

; CHECK-LABEL: @kernel(
; CHECK: [[P:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr addrspacecast (ptr addrspace(4) @table to ptr), ptr null, ptr null, i32 2,
; CHECK-NEXT: call void @bump{{.*}}(ptr [[P]],
; This target is not copied, so only the direct call asks for its seal.
; CHECK: [[P:%.*]] = call ptr @llvm.ptr.annotation.p0.p0(ptr addrspacecast (ptr addrspace(4) @table to ptr), ptr null, ptr null, i32 2,
; CHECK-NEXT: call void @ignore(ptr [[P]], i1 %writable) #[[SEALED:[0-9]+]]
; CHECK: attributes #[[SEALED]] = { noinline
; PTX: atom.{{(relaxed\.sys\.)?}}add
define ptx_kernel void @kernel(i1 %which, i1 %writable) {
  %callee = select i1 %which, ptr @bump, ptr @ignore
  call void %callee(ptr addrspacecast (ptr addrspace(4) @table to ptr), i1 %writable)
  ret void
}
