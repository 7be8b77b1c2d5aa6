; RUN: %opt %amdgpu -passes=spacefold-propagate -S %s | FileCheck %s
; RUN: %opt %amdgpu -passes='spacefold-propagate<closed-world>' -S %s | FileCheck %s --check-prefix=CLOSED --implicit-check-not=.private
; Other modules keep the function that they call, unless the world is closed. What the linker can replace is not touched.

@tile = internal addrspace(3) global i32 poison
@handlers = addrspace(1) global ptr @compared

; CHECK-LABEL: define void @exported(ptr %p)
; CHECK-NEXT: store i32 1, ptr %p
; CLOSED-LABEL: define internal void @exported(ptr addrspace(3) %p)
define void @exported(ptr %p) {
  store i32 1, ptr %p
  ret void
}

; Another file may only declare it, so the symbol must outlive its calls here.
; CHECK-LABEL: define weak_odr void @inline(ptr %p)
; CHECK-NEXT: store i32 2, ptr %p
; CLOSED-LABEL: define internal void @inline(ptr addrspace(3) %p)
define linkonce_odr void @inline(ptr %p) {
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: define linkonce_odr void @compared(ptr %p)
; CLOSED-LABEL: define linkonce_odr void @compared(ptr %p)
define linkonce_odr void @compared(ptr %p) {
  store i32 3, ptr %p
  ret void
}

; CHECK-LABEL: define weak void @replaceable(ptr %p)
; CHECK-NEXT: store i32 4, ptr %p
; CLOSED-LABEL: define weak void @replaceable(ptr %p)
; CLOSED-NEXT: store i32 4, ptr %p
define weak void @replaceable(ptr %p) {
  store i32 4, ptr %p
  ret void
}

; CHECK-LABEL: define amdgpu_kernel void @kernel(ptr %unused)
; CHECK-NEXT: [[TILE:%.*]] = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile,
; CHECK-NEXT: call void @exported.private(ptr addrspace(3) [[TILE]])
; CHECK-NEXT: [[TILE:%.*]] = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile,
; CHECK-NEXT: call void @inline.private(ptr addrspace(3) [[TILE]])
; CHECK-NEXT: call void @replaceable(ptr addrspacecast
; CLOSED-LABEL: define amdgpu_kernel void @kernel(ptr %unused)
; CLOSED-NEXT: [[TILE:%.*]] = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile,
; CLOSED-NEXT: call void @exported(ptr addrspace(3) [[TILE]])
define amdgpu_kernel void @kernel(ptr %unused) {
  call void @exported(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @inline(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void @replaceable(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

; CLOSED-LABEL: define amdgpu_cs void @shader()
define amdgpu_cs void @shader() {
  ret void
}

; CHECK-LABEL: define internal void @inline.private(ptr addrspace(3) %p)
; CHECK-NEXT: store i32 2, ptr addrspace(3) %p
; CHECK-LABEL: define internal void @exported.private(ptr addrspace(3) %p)
; CHECK-NEXT: store i32 1, ptr addrspace(3) %p
