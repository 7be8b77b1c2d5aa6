; Each stack object that stays gets the cause that fits it, and the IR is left as it is.
; RUN: %opt %nvptx -passes=spacefold-explain -pass-remarks-missed=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=remark

declare i32 @vprintf(ptr, ptr)
declare void @elsewhere(ptr)

; CHECK: remark: {{.*}} stack object of 64 bytes stays: its index is known only at run time
define i32 @scratch(i32 %at) {
  %cells = alloca [16 x i32]
  call void @llvm.memset.p0.i64(ptr %cells, i8 0, i64 64, i1 false)
  %p = getelementptr i32, ptr %cells, i32 %at
  store i32 1, ptr %p
  %first = load i32, ptr %cells
  ret i32 %first
}

; CHECK: remark: {{.*}} stack object of 64 bytes stays: it is a copy, with an index
define i32 @copy(ptr %source, i32 %at) {
  %cells = alloca [16 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %cells, ptr %source, i64 64, i1 false)
  %p = getelementptr i32, ptr %cells, i32 %at
  %cell = load i32, ptr %p
  ret i32 %cell
}

; CHECK: remark: {{.*}} stack object of 48 bytes stays: it is a copy, with an index
define i32 @copy_by_a_loop(ptr %source, i32 %chosen) {
entry:
  %cells = alloca [12 x i32]
  br label %loop
loop:
  %at = phi i32 [0, %entry], [%next, %loop]
  %from = getelementptr i32, ptr %source, i32 %at
  %word = load i32, ptr %from
  %to = getelementptr i32, ptr %cells, i32 %at
  store i32 %word, ptr %to
  %next = add i32 %at, 1
  %more = icmp slt i32 %next, 12
  br i1 %more, label %loop, label %done
done:
  %p = getelementptr i32, ptr %cells, i32 %chosen
  %cell = load i32, ptr %p
  ret i32 %cell
}

; CHECK: remark: {{.*}} stack object of 32 bytes stays: a loop that indexes it is not unrolled
define i32 @rolled(i32 %count) {
entry:
  %cells = alloca [8 x i32]
  br label %loop
loop:
  %at = phi i32 [0, %entry], [%next, %loop]
  %p = getelementptr i32, ptr %cells, i32 %at
  store i32 %at, ptr %p
  %next = add i32 %at, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %first = load i32, ptr %cells
  ret i32 %first
}

; CHECK: remark: {{.*}} stack object of 8 bytes stays: it holds the arguments of vprintf
; CHECK: remark: {{.*}} stack object of 4 bytes stays: its address is passed to unknown code
; CHECK: remark: {{.*}} stack object of 2 bytes stays: it is passed to set, which is not inlined
; CHECK: remark: {{.*}} stack object of 1 bytes stays: an access is volatile or atomic
; CHECK: remark: {{.*}} stack object stays: its size is chosen at run time
; CHECK: remark: {{.*}} inline assembly stays as it is: red.add.u32 [$0], 1;
define void @others(ptr %text, i32 %count) {
  %arguments = alloca i64
  %lent = alloca i32
  %passed = alloca i16
  %flag = alloca i8
  %grown = alloca i32, i32 %count
  call i32 @vprintf(ptr %text, ptr %arguments)
  call void @elsewhere(ptr %lent)
  call void @set(ptr %passed)
  store volatile i8 1, ptr %flag
  call void asm sideeffect "red.add.u32 [$0], 1;", "l"(ptr %text)
  ret void
}

; Assembly that names its space, or accesses no memory, leaves nothing generic.
define void @named(ptr %p, i64 %texture, float %x) {
  call float asm "rcp.approx.f32 $0, $1;", "=f,f"(float %x)
  call float asm sideeffect "tex.1d.v4.f32.f32 {$0, _, _, _}, [$1, {$2}];", "=f,l,f"(i64 %texture, float %x)
  call i32 asm sideeffect "ld.global.nc.L1::no_allocate.u32 $0, [$1];", "=r,l"(ptr %p)
  call void asm sideeffect "st.relaxed.cluster.shared::cluster.u32 [$0], 1;", "r"(i32 0)
  ret void
}

; CHECK: remark: {{.*}} inline assembly stays as it is: ld.L1::no_allocate.u32
; CHECK: remark: {{.*}} inline assembly stays as it is: flat_store_dword
define void @unnamed(i64 %address) {
  call i32 asm sideeffect "ld.L1::no_allocate.u32 $0, [$1];", "=r,l"(i64 %address)
  call void asm sideeffect "flat_store_dword $0, v0", "v"(i64 %address)
  ret void
}

; CHECK: remark: {{.*}} accesses stay generic: a recorded decision says so
define void @held() "spacefold-hold"="spaces" {
  ret void
}

define internal void @set(ptr %p) {
  store i16 1, ptr %p
  ret void
}

; CHECK: remark: {{.*}} the function has opted out
define void @off() "spacefold-off" {
  %unseen = alloca i32
  ret void
}
