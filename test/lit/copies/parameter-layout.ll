; Aggregate kernel parameters are read in place, and what the host passes stays the same to the byte.

; RUN: sed -E 's/KERNEL/ptx_kernel/; s/,? addrspace\(5\)//g' %s > %t.nvptx.ll
; RUN: %opt %nvptx -passes=spacefold-copies -S %t.nvptx.ll -o %t.nvptx.after.ll
; RUN: FileCheck %s -DPASSED=byval --implicit-check-not=alloca < %t.nvptx.after.ll
; RUN: llc %nvptx %t.nvptx.ll -o - | grep -E '^.visible .entry|^[[:space:]]*\.param' > %t.nvptx.before
; RUN: llc %nvptx %t.nvptx.after.ll -o - | grep -E '^.visible .entry|^[[:space:]]*\.param' > %t.nvptx.after
; RUN: diff %t.nvptx.before %t.nvptx.after

; RUN: sed 's/KERNEL/amdgpu_kernel/' %s > %t.amdgpu.ll
; RUN: %opt %amdgpu -passes=spacefold-copies -S %t.amdgpu.ll -o %t.amdgpu.after.ll
; RUN: FileCheck %s -DPASSED=byref --implicit-check-not=alloca < %t.amdgpu.after.ll
; RUN: llc %amdgpu %t.amdgpu.ll -o - | grep -E '\.(name|offset|size|value_kind|address_space|kernarg_segment_[a-z]+):' > %t.amdgpu.before
; RUN: llc %amdgpu %t.amdgpu.after.ll -o - | grep -E '\.(name|offset|size|value_kind|address_space|kernarg_segment_[a-z]+):' > %t.amdgpu.after
; RUN: diff %t.amdgpu.before %t.amdgpu.after

%Padded = type { i8, [3 x double], i16 }
%Packed = type <{ i8, [5 x i8], i32 }>
%Lanes = type { i8, [2 x <3 x float>] }

; CHECK: @padded(i8 %first, ptr {{.*}}[[PASSED]](%Padded) align 8 %given, i8 %last,
define KERNEL void @padded(i8 %first, %Padded %given, i8 %last, ptr addrspace(1) %out, i32 %i) {
  %copy = alloca %Padded, align 8, addrspace(5)
  store %Padded %given, ptr addrspace(5) %copy
  %p = getelementptr inbounds %Padded, ptr addrspace(5) %copy, i32 0, i32 1, i32 %i
  %v = load double, ptr addrspace(5) %p
  store double %v, ptr addrspace(1) %out
  ret void
}

; CHECK: @packed(i8 %first, ptr {{.*}}[[PASSED]](%Packed) align 1 %given, i8 %last,
define KERNEL void @packed(i8 %first, %Packed %given, i8 %last, ptr addrspace(1) %out, i32 %i) {
  %copy = alloca %Packed, align 4, addrspace(5)
  store %Packed %given, ptr addrspace(5) %copy
  %p = getelementptr inbounds i8, ptr addrspace(5) %copy, i32 %i
  %v = load i8, ptr addrspace(5) %p
  store i8 %v, ptr addrspace(1) %out
  ret void
}

; CHECK: @lanes(i16 %first, ptr {{.*}}[[PASSED]](%Lanes) align 16 %given, ptr {{.*}}[[PASSED]]([3 x i16]) align 2 %more,
define KERNEL void @lanes(i16 %first, %Lanes %given, [3 x i16] %more, ptr addrspace(1) %out, i32 %i) {
  %copy = alloca %Lanes, align 16, addrspace(5)
  %other = alloca [3 x i16], align 2, addrspace(5)
  store %Lanes %given, ptr addrspace(5) %copy
  store [3 x i16] %more, ptr addrspace(5) %other
  %q = getelementptr inbounds i16, ptr addrspace(5) %other, i32 %i
  %j = load i16, ptr addrspace(5) %q
  %p = getelementptr inbounds %Lanes, ptr addrspace(5) %copy, i32 0, i32 1, i16 %j
  %v = load <3 x float>, ptr addrspace(5) %p
  store <3 x float> %v, ptr addrspace(1) %out
  ret void
}

; The form that SROA leaves, of one member only. The other member is loaded where it is used.
; CHECK:      @member(ptr {{.*}}[[PASSED]]({ i32, [2 x i32] }) align 4 %given,
; CHECK:      [[ARRAY:%.*]] = getelementptr i8, ptr {{.*}}%given, i64 4
; CHECK:      %p = getelementptr inbounds i32, ptr {{.*}}[[ARRAY]], i32 %i
; CHECK:      %scale = load i32, ptr {{.*}}%given, align 4
define KERNEL void @member({ i32, [2 x i32] } %given, ptr addrspace(1) %out, i32 %i) {
  %copy = alloca [2 x i32], align 4, addrspace(5)
  %second = getelementptr inbounds i8, ptr addrspace(5) %copy, i32 4
  %x = extractvalue { i32, [2 x i32] } %given, 1, 0
  %y = extractvalue { i32, [2 x i32] } %given, 1, 1
  store i32 %x, ptr addrspace(5) %copy
  store i32 %y, ptr addrspace(5) %second
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  %scale = extractvalue { i32, [2 x i32] } %given, 0
  %product = mul i32 %v, %scale
  store i32 %product, ptr addrspace(1) %out
  ret void
}
