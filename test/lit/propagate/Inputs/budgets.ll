; Each kernel needs more of one budget than the test gives it.

@tile = internal addrspace(3) global [8 x i32] undef

define internal void @set(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define ptx_kernel void @clones(ptr %global) {
  %stack = alloca i32
  call void @set(ptr %global)
  call void @set(ptr %stack)
  call void @set(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}

define ptx_kernel void @targets(ptr %global, i1 %c) {
  %a = alloca ptr
  %b = alloca ptr
  %either = select i1 %c, ptr %a, ptr %b
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %either
  %p = load ptr, ptr %a
  store i32 2, ptr %p
  ret void
}

; Offsets 0, 8 and 24 hold shared addresses. Their range takes in 16 too.
define ptx_kernel void @offsets(ptr %global, i1 %c, i1 %d) {
  %cells = alloca [4 x ptr]
  %at.8 = getelementptr inbounds i8, ptr %cells, i64 8
  %at.16 = getelementptr inbounds i8, ptr %cells, i64 16
  %at.24 = getelementptr inbounds i8, ptr %cells, i64 24
  %low = select i1 %c, ptr %cells, ptr %at.8
  %some = select i1 %d, ptr %low, ptr %at.24
  store ptr %global, ptr %at.16
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %some
  %p = load ptr, ptr %at.16
  store i32 3, ptr %p
  ret void
}
