; RUN: %opt %nvptx -passes=spacefold-frames -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %nvptx %t.ll -o - | FileCheck %s --check-prefix=PTX
; RUN: %opt %nvptx -passes=spacefold-frames -pass-remarks=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK
; RUN: %opt %nvptx -passes='spacefold-frames<before-link>' -S %s | not grep noalias

; REMARK-COUNT-2: 512 bytes move to the frames of its callers
; REMARK-NOT: remark

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

; Neither of these two saves anything alone.
; CHECK-LABEL: define internal i32 @left(
; CHECK-SAME: i32 %i, ptr addrspace(5) noalias align 16 dereferenceable(512) %array) [[WRITES:#[0-9]+]]
; CHECK-NOT: {{alloca|lifetime}}
; CHECK: ret i32
define internal i32 @left(i32 %i) noinline memory(none) {
  %array = alloca [128 x i32], align 16
  call void @llvm.lifetime.start.p0(i64 512, ptr %array)
  %at = getelementptr i32, ptr %array, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %array
  call void @llvm.lifetime.end.p0(i64 512, ptr %array)
  ret i32 %v
}

define internal i32 @right(i32 %i) noinline {
  %array = alloca [128 x i32], align 16
  %at = getelementptr i32, ptr %array, i32 %i
  store i32 2, ptr %at
  %v = load i32, ptr %array
  ret i32 %v
}

; CHECK-LABEL: @in_turn(
; CHECK: call void @llvm.lifetime.start.p0({{.*}}ptr [[OBJECT:%[0-9]+]])
; CHECK-NEXT: [[PIN:%.*]] = call ptr @llvm.ptr.annotation{{.*}}(ptr [[OBJECT]],
; CHECK-NEXT: [[STACK:%.*]] = addrspacecast ptr [[PIN]] to ptr addrspace(5)
; CHECK-NEXT: %a = call i32 @left(i32 %i, ptr addrspace(5) [[STACK]]){{$}}
; CHECK-NEXT: call void @llvm.lifetime.end.p0({{.*}}ptr [[OBJECT]])
; PTX-NOT: __local_depot
; PTX-LABEL: .entry in_turn(
; PTX: __local_depot{{[0-9]+}}[512]
define ptx_kernel void @in_turn(ptr %out, i32 %i) {
  %own = alloca [128 x i32], align 16
  %a = tail call i32 @left(i32 %i) memory(none)
  %b = call i32 @right(i32 %a)
  call void @llvm.lifetime.start.p0(i64 512, ptr %own)
  %at = getelementptr i32, ptr %own, i32 %i
  store i32 %b, ptr %at
  %v = load i32, ptr %own
  call void @llvm.lifetime.end.p0(i64 512, ptr %own)
  store i32 %v, ptr %out
  ret void
}

; CHECK: define internal void @while_live() #
define internal void @while_live() {
  %array = alloca [128 x i32]
  store volatile i32 0, ptr %array
  ret void
}

; The object is live across the call only on the way round the loop.
define ptx_kernel void @holds_its_own(i1 %again) {
entry:
  %own = alloca [128 x i32]
  br label %loop
loop:
  call void @while_live()
  call void @llvm.lifetime.start.p0(i64 512, ptr %own)
  store volatile i32 0, ptr %own
  br i1 %again, label %loop, label %end
end:
  call void @llvm.lifetime.end.p0(i64 512, ptr %own)
  ret void
}

; One caller would gain, and another lose.
; CHECK: define internal void @contested() #
define internal void @contested() {
  %array = alloca [128 x i32]
  store volatile i32 0, ptr %array
  ret void
}

; CHECK: define void @exported() #
define void @exported() {
  %array = alloca [128 x i32]
  store volatile i32 0, ptr %array
  ret void
}

define ptx_kernel void @gains() {
  %own = alloca [128 x i32]
  call void @contested()
  call void @llvm.lifetime.start.p0(i64 512, ptr %own)
  store volatile i32 0, ptr %own
  call void @llvm.lifetime.end.p0(i64 512, ptr %own)
  ret void
}

define ptx_kernel void @loses() {
  call void @contested()
  call void @exported()
  ret void
}

; CHECK: attributes [[WRITES]] = { noinline memory(argmem: readwrite)
