; Each of the four passes does its own job, and no other.
; DEFINE: %{run} = %opt %nvptx -disable-output -pass-remarks=spacefold-copies -pass-remarks-missed=spacefold-copies %s
; DEFINE: %{check} = FileCheck %s --implicit-check-not=remark
; RUN: %{run} -passes=spacefold-copies-scalars 2>&1 | %{check} --check-prefix=SCALARS
; RUN: %{run} -passes=spacefold-copies-addresses 2>&1 | %{check} --check-prefix=ADDRESSES
; RUN: %{run} -passes=spacefold-copies-stack 2>&1 | %{check} --check-prefix=STACK
; RUN: %{run} -passes=spacefold-copies-parameters 2>&1 | %{check} --check-prefix=PARAMETERS
; REQUIRES: llvm22+

%Row = type [32 x i32]
@row = addrspace(4) constant %Row zeroinitializer, align 4

; SCALARS: remark: {{.*}} byval parameter 0 is passed as the 1 scalars that are read
define internal i32 @first(ptr byval(%Row) align 4 %row) {
  %v = load i32, ptr %row
  ret i32 %v
}

; ADDRESSES: remark: {{.*}} byval argument 0 is read where it lies
define internal i32 @indexed(ptr byval(%Row) align 4 %row, i32 %i) {
  %p = getelementptr inbounds i32, ptr %row, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; STACK: remark: {{.*}} stack copy of 128 bytes is replaced by reads of constant memory
define i32 @caller(ptr %any, i32 %i) {
  %copy = alloca %Row, align 4
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %copy, ptr addrspace(4) align 4 @row, i64 128, i1 false)
  %a = call i32 @first(ptr byval(%Row) align 4 %any)
  %b = call i32 @indexed(ptr byval(%Row) align 4 addrspacecast (ptr addrspace(4) @row to ptr), i32 %a)
  %p = getelementptr inbounds i32, ptr %copy, i32 %b
  %v = load i32, ptr %p
  ret i32 %v
}

; PARAMETERS: remark: {{.*}} is replaced by reads of the parameter and 1 changed field
define ptx_kernel void @written(ptr byval(%Row) align 4 %given, ptr %out, i32 %i) "target-cpu"="sm_90" {
  store i32 %i, ptr %given
  %p = getelementptr inbounds i32, ptr %given, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

; This cast is right only while the back end copies the parameter.
; PARAMETERS: remark: {{.*}} stays: its address is needed in a space that its source cannot be cast to
define ptx_kernel void @read_as_stack(ptr byval(%Row) align 4 %given, ptr %out, i32 %i) "target-cpu"="sm_90" {
  store i32 %i, ptr %given
  %local = addrspacecast ptr %given to ptr addrspace(5)
  %p = getelementptr inbounds i32, ptr addrspace(5) %local, i32 %i
  %v = load i32, ptr addrspace(5) %p
  store i32 %v, ptr %out
  ret void
}

; PARAMETERS: remark: {{.*}} stays: it is changed
define ptx_kernel void @field_read_by_a_callee(ptr byval(%Row) align 4 %given, ptr %out, i32 %i) "target-cpu"="sm_90" {
  store i32 %i, ptr %given
  %v = call i32 @through(ptr %given, i32 %i)
  store i32 %v, ptr %out
  ret void
}

define internal i32 @through(ptr %row, i32 %i) {
  %p = getelementptr inbounds i32, ptr %row, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}
