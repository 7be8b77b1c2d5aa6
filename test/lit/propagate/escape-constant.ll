; RUN: %opt %nvptx -passes=spacefold-propagate -S %s | FileCheck %s --check-prefix=CLEAN
; RUN: sed 's/^; stored://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; returned://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s --check-prefix=CLEAN
; RUN: sed -E 's/^; (returned|fetched)://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; exported://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; passed://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; assembly://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; spaced://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; initialiser://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; calling://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; declared://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; moved://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; difference://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; alias://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s --check-prefixes=CHECK,ALIAS
; RUN: sed 's/^; literal://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; RUN: sed 's/^; constant://' %s | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s
; A constant address outlives its launch, so one that gets out anywhere in the module may be in any kernel's memory.
; One that is only returned gets out here if a kernel runs unknown code, which may call @exported.

@table = addrspace(4) externally_initialized global ptr null
@limit = addrspace(4) global i32 0
; initialiser: @holder = addrspace(1) global { i32, ptr } { i32 0, ptr addrspacecast (ptr addrspace(4) @limit to ptr) }
; literal: @holder = addrspace(1) global ptr addrspacecast (ptr addrspace(4) inttoptr (i64 64 to ptr addrspace(4)) to ptr)
; constant: @holder = addrspace(4) global ptr addrspacecast (ptr addrspace(4) @limit to ptr)
; alias: @other_name = alias i32, ptr addrspacecast (ptr addrspace(4) @limit to ptr)

; CLEAN-LABEL: @reader(
; CLEAN: store i32 1, ptr addrspace(1)
; CLEAN: store i32 2, ptr addrspace(1)
; CLEAN: store i32 3, ptr addrspace(1)
; CHECK-LABEL: @reader(
; CHECK: store i32 1, ptr %
; CHECK: store i32 2, ptr %
; CHECK: store i32 3, ptr %
define ptx_kernel void @reader(ptr %global, ptr byval(ptr) align 8 %parameter) {
  %from.global = load ptr, ptr %global
  store i32 1, ptr %from.global
  %from.constant = load ptr, ptr addrspace(4) @table
  store i32 2, ptr %from.constant
  %from.parameter = load ptr, ptr %parameter
  store i32 3, ptr %from.parameter
  ret void
}

declare void @unknown(ptr)

define ptx_kernel void @writer(ptr %out) {
; stored: store ptr addrspacecast (ptr addrspace(4) @limit to ptr), ptr %out
; passed: call void @unknown(ptr addrspacecast (ptr addrspace(4) @limit to ptr))
; fetched: call void @unknown(ptr %out)
; assembly: call void asm sideeffect "{ .reg .u64 t; cvta.const.u64 t, limit; st.u64 [$0], t; }", "l"(ptr %out)
; spaced: call void asm sideeffect "{ .reg .u64 t; cvta .const.u64 t, limit; st.u64 [$0], t; }", "l"(ptr %out)
; calling: call void asm sideeffect "{ .reg .u64 t; cvta.const.u64 t, limit; call.uni keep, (t); }", ""()
; declared: call void asm sideeffect ".global .u64 held = generic(limit);", ""()
; moved: %same = call ptr @llvm.nvvm.move.ptr.p0.p0(ptr nocapture addrspacecast (ptr addrspace(4) @limit to ptr))
; moved: store ptr %same, ptr %out
; difference: %anchor = alloca i32
; difference: %base = ptrtoint ptr %anchor to i64
; difference: %step = sub i64 ptrtoint (ptr addrspacecast (ptr addrspace(4) @limit to ptr) to i64), %base
; difference: %there = getelementptr i8, ptr %anchor, i64 %step
; difference: %bits = ptrtoint ptr %there to i64
; difference: %again = sub i64 %bits, %base
; difference: store i64 %again, ptr %out
; alias: store ptr @other_name, ptr %out
; alias: %value = load i32, ptr @other_name
; ALIAS: %value = load i32, ptr @other_name

  ; These die with their launch, and concern no other kernel.
  %s = alloca i32
  store ptr %s, ptr %out
  call void asm sideeffect "{ .reg .u64 t; cvta.local.u64 t, 0; cvta.shared.u64 t, 0; cvta.param.u64 t, 0; }", ""()
  ret void
}

define ptr @exported(ptr %out) {
; exported: store ptr addrspacecast (ptr addrspace(4) @limit to ptr), ptr %out
; returned: ret ptr addrspacecast (ptr addrspace(4) @limit to ptr)
  ret ptr null
}
