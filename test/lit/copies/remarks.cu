// RUN: clang -x cuda -nocudainc -nocudalib --cuda-device-only --offload-arch=sm_90 --cuda-feature=+ptx80 -O3 \
// RUN:   -fpass-plugin=%plugin -Rpass=spacefold-copies -Rpass-missed=spacefold-copies -S %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:

struct Weights {
  float w[64];
};

__attribute__((device)) void unseen(Weights *);

extern "C" __attribute__((global)) void removed(Weights given, float *out, int i) {
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: stack copy of 256 bytes is replaced by reads of the parameter
  Weights mine = given;
  *out = mine.w[i];
}

extern "C" __attribute__((global)) void changed(Weights given, float *out, int i, int j) {
  Weights mine = given;
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: stack copy of 256 bytes stays: it is changed (store at {{.*}}remarks.cu:[[@LINE+1]])
  mine.w[j] = 0;
  *out = mine.w[i];
}

extern "C" __attribute__((global)) void escapes(Weights given) {
  Weights mine = given;
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: stack copy of 256 bytes stays: its address is passed to unknown code (call of _Z6unseenP7Weights at
  unseen(&mine);
}

// An object with one copied field is no copy.
extern "C" __attribute__((global)) void one_field(Weights given) {
  Weights mine;
  mine.w[3] = given.w[3];
  unseen(&mine);
}
