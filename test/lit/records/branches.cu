// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --check-prefix=AMD
// RUN: %hip --cuda-device-only -O3 -S -emit-llvm -I %S/../../cases %s -o - | not grep spacefold.record
#include "gpu.h"

struct alignas(16) Cell { float x, y, z; int kind; };
struct alignas(16) Words { int a, b, c, d; };

// CHECK-LABEL: .entry tagged(
// CHECK:       ld.global.v4
// CHECK-NOT:   ld.global
// AMD-LABEL:   tagged:
// AMD:         global_load_dwordx4
// AMD-NOT:     global_load
// AMD:         s_endpgm
extern "C" __global__ void tagged(const Cell *cells, float *out, float *other) {
  Cell cell = cells[TID];
  if (cell.kind > 0) out[TID] = cell.x * cell.y;
  else if (cell.kind < -3) other[TID + 1] = __builtin_sqrtf(cell.z);
}

// SROA cuts this copy only once the test is inlined.
// CHECK-LABEL: .entry tested_by_a_helper(
// CHECK-NOT:   ld.global.b
// CHECK:       ld.global.v4
static __device__ bool is_leaf(const Cell &cell) { return cell.kind > 0; }
extern "C" __global__ void tested_by_a_helper(const Cell *cells, float *out) {
  Cell cell = cells[TID];
  if (is_leaf(cell)) out[TID] = cell.x * cell.y * cell.z;
}

// The record is aligned only where the program has tested that.
// CHECK-LABEL: .entry aligned_on_one_path(
// CHECK-NOT:   ld.global.v
// CHECK:       bra
extern "C" __global__ void aligned_on_one_path(const int *words, float *out, int is_aligned) {
  const int *at = words + 4 * TID;
  if (at[3] > 0 && is_aligned) {
    Cell cell = *(const Cell *)at;
    out[TID] = cell.x * cell.z;
  }
}

// CHECK-LABEL: .entry read_again_after_a_write(
// CHECK:       st.global
// CHECK:       ld.global
extern "C" __global__ void read_again_after_a_write(const Cell *cells, float *out) {
  Cell before = cells[TID];
  if (before.kind > 0) {
    out[0] = 1;
    Cell after = cells[TID];
    out[TID] = after.x;
  }
}

// CHECK-LABEL: .entry cast_from_bytes(
// CHECK-NOT:   ld.global.v4
extern "C" __global__ void cast_from_bytes(const char *bytes, float *out, float *other, int skipped) {
  Cell cell = *(const Cell *)(bytes + skipped);
  if (cell.kind > 0) out[TID] = cell.x;
  else if (cell.kind < -3) other[TID + 1] = __builtin_sqrtf(cell.z);
}

// Both arms read the word at 12, which LLVM does once, before the test.
// CHECK-LABEL: .entry aligned_in_two_ways(
// CHECK-NOT:   ld.global.v4
// CHECK:       bra
extern "C" __global__ void aligned_in_two_ways(const char *const *blobs, float *out, int *other) {
  const char *blob = blobs[TID];
  if ((unsigned long)blob % 16 == 0) {
    Cell cell = *(const Cell *)blob;
    if (cell.kind > 0) out[TID] = cell.x;
  } else {
    Words next = *(const Words *)(blob + 8);
    if (next.b > 7) other[TID] = next.d;
  }
}

// CHECK-LABEL: .entry parameter_aligned_in_two_ways(
// CHECK-NOT:   ld.global.v4
// CHECK:       bra
static __device__ bool is_large(const Words &words) { return words.b > 7; }
extern "C" __global__ void parameter_aligned_in_two_ways(const char *blob, float *out, int *other, int has_header) {
  if (!has_header) {
    Cell cell = *(const Cell *)blob;
    if (is_leaf(cell)) out[TID] = cell.x;
  } else {
    Words words = *(const Words *)(blob + 8);
    if (is_large(words)) other[TID] = words.d;
  }
}

// Another wave writes each message, and the scalar cache would keep its neighbours' old bytes.
// AMD-LABEL: short_fields_after_a_barrier:
// AMD:       s_barrier
// AMD-NOT:   s_load
// AMD:       global_load
struct alignas(8) Message { short kind, a, b, c; };
extern "C" __global__ void short_fields_after_a_barrier(const Message *messages, int count, int *out) {
  int sum = (long)out;
#pragma nounroll
  for (int i = 0; i < count; ++i) {
    SYNC();
    Message message = messages[i];
    if (message.kind == 1) sum += message.a * message.b / message.c;
  }
  out[TID] = sum;
}

// Lanes leave the loop in different rounds, so the value's own load is not scalar.
// AMD-LABEL: searched_after_a_barrier:
// AMD:       s_barrier
// AMD:       global_load
struct alignas(8) Entry { int key, value; };
extern "C" __global__ void searched_after_a_barrier(const Entry *table, int *out) {
  SYNC();
  for (int i = 0;; ++i) {
    Entry entry = table[i];
    if (entry.key == TID) {
      out[TID] = entry.value;
      return;
    }
  }
}
