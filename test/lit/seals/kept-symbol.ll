; Another file may only declare a template, and count on the instance that the calls in this one would have kept.
; RUN: %opt %nvptx -O3 -S %s | FileCheck %s --implicit-check-not=@unused
; RUN: %opt %nvptx -O3 %s | opt -O3 | llc %nvptx | FileCheck %s --check-prefix=PTX
; PTX: .weak .func copied(

@tile = internal addrspace(3) global [8 x i32] undef

; CHECK-LABEL: define weak_odr void @copied(
; CHECK-NEXT: store i32 1, ptr %p
define linkonce_odr void @copied(ptr %p) noinline {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: define linkonce_odr void @not_copied(
define linkonce_odr void @not_copied(ptr addrspace(1) %p) noinline {
  store i32 2, ptr addrspace(1) %p
  ret void
}

; Stock LLVM drops this one too.
define linkonce_odr void @unused(ptr %p) noinline {
  store i32 3, ptr %p
  ret void
}

; CHECK-LABEL: @kernel(
; CHECK: call {{.*}}@copied.private(ptr addrspace(3)
; CHECK: call void @not_copied(
define ptx_kernel void @kernel(ptr addrspace(1) %out, i32 %i) {
  %p = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  call void @copied(ptr %p)
  call void @not_copied(ptr addrspace(1) %out)
  ret void
}
