; RUN: %opt %nvptx -passes=spacefold-copies -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %nvptx %t.ll -o - | FileCheck %s --check-prefix=PTX
; CHECK: <{ [128 x i8] zeroinitializer, [128 x i8] c"\07\00{{.*}}", [65280 x i8] zeroinitializer }>
; PTX: table[65536] = {{[{](0, ){128}7[}]}};

define i32 @one_entry(i32 %i) {
  %t = alloca [16384 x i32]
  call void @llvm.memset.p0.i64(ptr %t, i8 0, i64 65536, i1 false)
  %entry = getelementptr inbounds i8, ptr %t, i32 128
  store i32 7, ptr %entry
  %p = getelementptr inbounds i32, ptr %t, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}
