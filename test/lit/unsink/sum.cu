// A sum that LLVM sinks past a second loop goes back to its terms, unless that saves too little.
// DEFINE: %{build} = --cuda-device-only -O3 -S %s -o - -Rpass=spacefold-unsink
// RUN: %hip %{build} 2>&1 | FileCheck %s --check-prefixes=MOVED,AMD
// RUN: %hip %{build} -mllvm -global-isel 2>&1 | FileCheck %s --check-prefix=MOVED
// RUN: %cuda %{build} 2>&1 | FileCheck %s --check-prefixes=MOVED,PTX
// RUN: %hip %{build} -DTERMS=8 2>&1 | FileCheck %s --check-prefix=STAYS
// RUN: %hip %{build} -DTERMS=12 -DCELLS=2 2>&1 | FileCheck %s --check-prefix=STAYS
// RUN: %hip %{build} -DREAD_LATER 2>&1 | FileCheck %s --check-prefix=STAYS

// MOVED: remark: arithmetic moves up to its inputs, so that 2 registers stay live and not 80
// AMD: .private_segment_fixed_size: 0
// PTX: 0d3FF4000000000000
// PTX: 0d3FE8000000000000
// PTX-NOT: 0d3FF4000000000000
// STAYS-NOT: {{remark|ASMSTART}}
// STAYS: s_endpgm

#ifndef TERMS
#define TERMS 40
#endif
#ifndef CELLS
#define CELLS 28
#endif

__attribute__((global)) void k(double *out, const double *const *rows, int rounds) {
#ifdef __HIP__
  int lane = __builtin_amdgcn_workitem_id_x();
#else
  int lane = __nvvm_read_ptx_sreg_tid_x();
#endif
  double sum = 0, term[TERMS], cell[CELLS];
#pragma unroll
  for (int i = 0; i < TERMS; ++i) sum = sum * 1.25 + (term[i] = rows[0][i * 64 + lane]);
#pragma unroll
  for (int i = 0; i < CELLS; ++i) cell[i] = rows[1][i * 64 + lane];
#pragma nounroll
  do {
#pragma unroll
    for (int i = 0; i < CELLS; ++i) cell[i] = cell[i] * 0.75 + cell[(i + 1) % CELLS];
    out[rounds * 64 + lane] = cell[0];
  } while (--rounds);
  out[lane] = sum;
#ifdef READ_LATER
#pragma unroll
  for (int i = 0; i < TERMS; ++i) out[(i + 1) * 64 + lane] = term[i];
#endif
}
