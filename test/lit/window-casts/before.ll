; A pointer before the first object of a window is below the window, and not at its far end.
; RUN: %opt %amdgpu -passes=spacefold-window-casts -S %s | FileCheck %s
; RUN: %opt %amdgpu -passes=spacefold-at-end -opt-bisect-limit=0 -S %s 2>/dev/null | FileCheck %s
; RUN: %opt %amdgpu -passes='spacefold-window-casts<before-link>' -S %s | FileCheck %s --check-prefix=WAITS
; RUN: %opt %amdgpu -passes=spacefold-window-casts %s | llc -mcpu=gfx942 -verify-machineinstrs \
; RUN:   | FileCheck %s --check-prefix=ASM

; WAITS: ptrtoint ptr addrspace(5) %before
; WAITS-NOT: ptrtoint

@tile = addrspace(3) global [8 x i32] poison

declare void @use(ptr)

; CHECK-LABEL: @one_based(
; CHECK: [[BITS:%.*]] = ptrtoint ptr addrspace(5) %before to i32
; CHECK-NEXT: [[IS_BELOW:%.*]] = icmp slt i32 [[BITS]], 0
; CHECK-NEXT: [[BELOW:%.*]] = select i1 [[IS_BELOW]], i32 [[BITS]], i32 0
; CHECK-NEXT: [[UP:%.*]] = sub i32 0, [[BELOW]]
; CHECK-NEXT: [[INSIDE:%.*]] = getelementptr i8, ptr addrspace(5) %before, i32 [[UP]]
; CHECK-NEXT: [[DOWN:%.*]] = sext i32 [[BELOW]] to i64
; CHECK-NEXT: [[CAST:%.*]] = addrspacecast ptr addrspace(5) [[INSIDE]] to ptr
; CHECK-NEXT: [[HIDDEN:%.*]] = call ptr @llvm.ptr.annotation{{.*}}(ptr [[CAST]],
; CHECK-NEXT: [[P:%.*]] = getelementptr i8, ptr [[HIDDEN]], i64 [[DOWN]]
; CHECK-NEXT: call void @use(ptr [[P]])
; ASM-LABEL: {{^}}one_based:
; ASM: src_private_base
define void @one_based() {
  %array = alloca [8 x i32], addrspace(5)
  %before = getelementptr inbounds i8, ptr addrspace(5) %array, i32 -4
  %p = addrspacecast ptr addrspace(5) %before to ptr
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @walks_down(
; CHECK: [[P:%.*]] = getelementptr i8, ptr %
; CHECK-NEXT: %p = addrspacecast
; CHECK-NEXT: store i32 0, ptr %p
; CHECK-NEXT: call void @use(ptr [[P]])
define void @walks_down(i1 %again) {
entry:
  br label %loop
loop:
  %at = phi ptr addrspace(3) [ @tile, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(3) %at, i32 -4
  %p = addrspacecast ptr addrspace(3) %at to ptr
  store i32 0, ptr %p
  call void @use(ptr %p)
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @may_be_null(
; CHECK: icmp slt i32 {{%.*}}, -1
define void @may_be_null(ptr addrspace(5) %given) {
  %p = addrspacecast ptr addrspace(5) %given to ptr
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @constant(
; CHECK-NEXT: @use(ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 -4))
define void @constant() {
  call void @use(ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 -4) to ptr))
  ret void
}

; CHECK-LABEL: @in_the_window(
; CHECK-NOT: ptrtoint
; CHECK: ret void
define amdgpu_kernel void @in_the_window(i8 %index, i1 %which, ptr addrspace(3) %given) {
  %array = alloca [256 x i32], addrspace(5)
  %wide = zext i8 %index to i32
  %entry = getelementptr i32, ptr addrspace(5) %array, i32 %wide
  %either = select i1 %which, ptr addrspace(5) %entry, ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))
  %p = addrspacecast ptr addrspace(5) %either to ptr
  call void @use(ptr %p)
  %q = addrspacecast ptr addrspace(3) %given to ptr
  call void @use(ptr %q)
  ret void
}
