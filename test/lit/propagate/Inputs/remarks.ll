; The comments give the lines that debugify assigns.

@tile = internal addrspace(3) global i32 undef

define ptx_kernel void @stores(ptr %table, ptr %out) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %out ; 1
  %p = load ptr, ptr %table
  store i32 0, ptr %p ; 3
  ret void
}

define ptx_kernel void @computes(ptr %table) {
  %real = uitofp i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64) to double ; 5
  %p = load ptr, ptr %table
  store i32 0, ptr %p ; 7
  ret void
}

define ptx_kernel void @makes(i64 %offset) {
  %p = call ptr asm "cvta.shared.u64 $0, $1;", "=l,l"(i64 %offset) ; 9
  store i32 0, ptr %p ; 10
  ret void
}

declare void @elsewhere()

define ptx_kernel void @calls(ptr %table) {
  call void @elsewhere() ; 12
  %p = load ptr, ptr %table
  store i32 0, ptr %p ; 14
  ret void
}

define void @exported(ptr %p) {
  store i32 0, ptr %p ; 16
  ret void
}

define void @helper(ptr %parameter, ptr %stack, i1 %c) {
  %value = load i32, ptr %parameter ; 18
  %old = atomicrmw add ptr %stack, i32 %value monotonic ; 19
  store volatile i32 %old, ptr %stack ; 20
  %either = select i1 %c, ptr %stack, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  store i32 0, ptr %either ; 22
  ret void
}

define ptx_kernel i32 @clean(ptr byval(i32) %parameter, ptr %global, i1 %c) {
  %stack = alloca i32
  call void @helper(ptr %parameter, ptr %stack, i1 %c)
  %callee = freeze ptr @exported
  call void %callee(ptr %stack) ; 27
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %p = phi ptr [ %stack, %left ], [ %global, %right ]
  %value = load i32, ptr %p ; 32
  ret i32 %value
}

define internal void @set(ptr %p) {
  store i32 0, ptr %p ; 34
  ret void
}

define ptx_kernel void @two_spaces(ptr %global) {
  call void @set(ptr %global)
  call void @set(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  ret void
}
