; NVPTX takes an alloca for stack memory, but this one may not be cast.
; RUN: %opt %nvptx -passes=spacefold-infer -S %s | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s
; CHECK: store ptr null, ptr %error
define void @f() {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  ret void
}
