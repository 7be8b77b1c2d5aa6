; The kernel keeps a value across a call of `operator new`, which overwrites v40. Either the callee saves that register
; or the kernel avoids it, however the callee came to be private and whether or not the call is marked.

; DEFINE: %{check} = llc -mcpu=gfx942 -verify-machineinstrs | FileCheck %s

; RUN: %opt %amdgpu -passes=spacefold-at-end -opt-bisect-limit=0 -pass-remarks=spacefold -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=BISECTED
; BISECTED: callers are kept from losing registers to this
; RUN: %opt %amdgpu -passes=spacefold-kernel-calls %s | %{check} --check-prefix=AVOIDS
; RUN: %opt %amdgpu -O3 %s | %{check} --check-prefix=AVOIDS

; RUN: sed 's/= tail/= notail/' %s > %t.unmarked.ll
; RUN: %opt %amdgpu -passes=spacefold %t.unmarked.ll | %{check} --check-prefix=AVOIDS
; RUN: %opt %amdgpu -O3 %t.unmarked.ll | %{check} --check-prefix=AVOIDS

; An inline one is copied, or else stays exported.
; RUN: sed 's/^define internal/define linkonce_odr/' %t.unmarked.ll > %t.inline.ll
; RUN: %opt %amdgpu -passes=spacefold-propagate %t.inline.ll | %{check} --check-prefix=AVOIDS
; RUN: %opt %amdgpu -passes='spacefold-privatise<closed-world>' %t.inline.ll | %{check} --check-prefix=SAVES

; AVOIDS-LABEL: {{^}}kernel:
; AVOIDS: ; made in [[KEPT:v(4[1-9]|[0-3]?[0-9])]]{{$}}
; AVOIDS: s_swappc_b64
; AVOIDS: ; used in [[KEPT]]{{$}}

; SAVES-LABEL: {{^}}_ZnwmRKSt9nothrow_t:
; SAVES: {{(scratch_store_dword off|v_accvgpr_write_b32 a0)}}, v40
; SAVES: v_mov_b32 v40, 0
define internal ptr @_ZnwmRKSt9nothrow_t(i64 %size, ptr %tag) noinline norecurse nobuiltin {
  call void asm sideeffect "v_mov_b32 v40, 0", "~{v40}"() nocallback
  store i8 0, ptr %tag
  ret ptr %tag
}

define amdgpu_kernel void @kernel(ptr %tag, ptr addrspace(1) %out) norecurse {
  %kept = call i32 asm sideeffect "; made in $0", "=v"()
  %new = tail call ptr @_ZnwmRKSt9nothrow_t(i64 4, ptr %tag) builtin
  store ptr %new, ptr addrspace(1) %out
  call void asm sideeffect "; used in $0", "v"(i32 %kept)
  ret void
}
