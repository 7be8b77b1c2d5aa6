; RUN: %opt %nvptx -passes=spacefold-forward -S %s | FileCheck %s --implicit-check-not=@one_value --implicit-check-not=@unread

@one_value = internal addrspace(3) global i32 undef
@unread = internal addrspace(3) global [8 x i32] undef
; CHECK: @cell =
@cell = internal addrspace(3) global i32 undef
@not_zeroed = internal addrspace(3) global i32 0
@from_host = internal addrspace(1) externally_initialized global i32 0
@exported = addrspace(1) global i32 0
@listed = internal addrspace(1) global i32 0
@counted = internal addrspace(1) global i32 0
@table = internal addrspace(4) constant [4 x i32] [i32 1, i32 8, i32 2, i32 8]
@dynamic = external addrspace(3) global [0 x i32]
@also_dynamic = external addrspace(3) global [0 x i32]
@llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @listed to ptr)]

declare void @unknown()
declare void @wait() convergent memory(none)

; CHECK-LABEL: @every_thread_writes_the_same(
; CHECK-NEXT: call void @unknown()
; CHECK-NEXT: ret i32 3
define i32 @every_thread_writes_the_same(i32 %i) {
  store i32 3, ptr addrspace(3) @one_value
  %p = getelementptr inbounds i32, ptr addrspace(3) @unread, i32 %i
  store i32 %i, ptr addrspace(3) %p
  call void @unknown()
  %v = load i32, ptr addrspace(3) @one_value
  ret i32 %v
}

; CHECK-LABEL: @until_others_can_write(
; CHECK: %a = add i32 %x, 1
; CHECK: %after_call = load
; CHECK: %after_fence = load
; CHECK: %after_atomic = load
; CHECK: %after_wait = load
; CHECK: %after_any_store = load
define void @until_others_can_write(i32 %x, ptr %p) {
  store i32 %x, ptr addrspace(3) @cell
  store i32 0, ptr addrspace(1) @exported
  %at_once = load i32, ptr addrspace(3) @cell
  %a = add i32 %at_once, 1
  store i32 %a, ptr addrspace(3) @cell
  call void @unknown()
  %after_call = load i32, ptr addrspace(3) @cell
  store i32 %after_call, ptr addrspace(3) @cell
  fence acquire
  %after_fence = load i32, ptr addrspace(3) @cell
  store i32 %after_fence, ptr addrspace(3) @cell
  %flag = load atomic i32, ptr %p unordered, align 4
  %after_atomic = load i32, ptr addrspace(3) @cell
  store i32 %after_atomic, ptr addrspace(3) @cell
  call void @wait()
  %after_wait = load i32, ptr addrspace(3) @cell
  store i32 %after_wait, ptr addrspace(3) @cell
  store i32 0, ptr %p
  %after_any_store = load i32, ptr addrspace(3) @cell
  store volatile i32 %after_any_store, ptr %p
  ret void
}

; CHECK-LABEL: @initialiser_says_nothing(
; CHECK-COUNT-5: load i32
define void @initialiser_says_nothing(ptr %out) {
  %a = load i32, ptr addrspace(3) @not_zeroed
  %b = load i32, ptr addrspace(1) @from_host
  %c = load i32, ptr addrspace(1) @exported
  %d = load i32, ptr addrspace(1) @listed
  %e = load i32, ptr addrspace(1) @counted
  atomicrmw add ptr addrspace(1) @counted, i32 1 monotonic
  ret void
}

; CHECK-LABEL: @dynamic_arrays_are_one(
; CHECK: %v = load
define i32 @dynamic_arrays_are_one() {
  store i32 1, ptr addrspace(3) @dynamic
  store i32 2, ptr addrspace(3) @also_dynamic
  %v = load i32, ptr addrspace(3) @dynamic
  ret i32 %v
}

; CHECK-LABEL: @equal_entries_of_a_table(
; CHECK: %any = load
; CHECK: add i32 8, %any
define i32 @equal_entries_of_a_table(i64 %i) {
  %odd = or i64 %i, 1
  %p = getelementptr inbounds i32, ptr addrspace(4) @table, i64 %odd
  %q = getelementptr inbounds i32, ptr addrspace(4) @table, i64 %i
  %same = load i32, ptr addrspace(4) %p
  %any = load i32, ptr addrspace(4) %q
  %sum = add i32 %same, %any
  ret i32 %sum
}
