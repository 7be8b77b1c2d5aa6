; Unusual but valid IR causes no panic, and does not stop the rewrite around it.
; RUN: %opt %nvptx -passes=spacefold-infer -verify-each -S %s | FileCheck %s
; RUN: %opt %amdgpu -passes=spacefold-infer -verify-each -S %s | FileCheck %s
; RUN: %opt %nvptx -passes=spacefold -verify-each -pass-remarks=spacefold -pass-remarks-missed=spacefold -disable-output %s
; RUN: %opt %amdgpu -passes=spacefold -verify-each -opt-bisect-limit=-1 -disable-output %s

@tile = addrspace(3) global [4 x i32] poison
@"\FF\01 odd" = addrspace(3) global i32 poison
declare ptr addrspace(3) @make()
declare ptr @find()
declare i32 @personality(...)

; CHECK-LABEL: @tokens_and_metadata(
; CHECK: store i32 1, ptr addrspace(3) @tile
; CHECK: store target("spirv.Event") %event, ptr addrspace(3) @tile
define void @tokens_and_metadata(target("spirv.Event") %event) convergent {
  %token = call token @llvm.experimental.convergence.entry()
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %s = call ptr addrspace(3) @make() convergent [ "convergencectrl"(token %token) ]
  store i32 1, ptr addrspacecast (ptr addrspace(3) @tile to ptr), !alias.scope !0
  store target("spirv.Event") %event, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  ret void
}

; No cast fits between an invoke and a phi that takes its result.
; CHECK-LABEL: @invokes(
; CHECK: store i32 1, ptr addrspace(3) %s
; CHECK: store i32 2, ptr %either
define void @invokes(i1 %c) personality ptr @personality {
entry:
  %s = invoke ptr addrspace(3) @make() to label %made unwind label %pad
made:
  %p = addrspacecast ptr addrspace(3) %s to ptr
  store i32 1, ptr %p
  br i1 %c, label %search, label %join
search:
  %found = invoke ptr @find() to label %join unwind label %pad
join:
  %either = phi ptr [ %p, %made ], [ %found, %search ]
  store i32 2, ptr %either
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  ret void
}

; CHECK-LABEL: @unreachable_cycle(
; CHECK: store i32 1, ptr addrspace(3) %p
define void @unreachable_cycle() {
entry:
  br label %join
dead:
  %self = getelementptr i8, ptr %self, i32 1
  %a = select i1 true, ptr %b, ptr %self
  %b = bitcast ptr %a to ptr
  store i32 0, ptr %b
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %entry ], [ %b, %dead ]
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @"name\FE with\22bytes"(
; CHECK: store i32 1, ptr addrspace(3) %"\C3("
define void @"name\FE with\22bytes"(i32 %0) {
  %"\C3\28" = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @"\FF\01 odd" to ptr), i32 %0
  store i32 1, ptr %"\C3\28"
  ret void
}

; CHECK-LABEL: @scalable_and_empty(
; CHECK: store {} zeroinitializer, ptr addrspace(3) %p
define void @scalable_and_empty(i128 %wide) {
  %p = getelementptr <vscale x 4 x i32>, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i128 %wide
  store {} zeroinitializer, ptr %p
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
