# shellcheck shell=bash disable=SC2154 # scripts/test-hosts sets the directories.
# One function for each host of scripts/test-hosts. Each runs in an empty directory, and ends at its first failure.

inputs=$root/test/cli/inputs project=$root/test/hosts/project
hip=(-xhip --offload-arch=gfx942 -nogpuinc -nogpulib -O3 --offload-device-only)

# has_generic FILE, has_no_generic FILE: of the final assembly, which must have code in it.
generic_accesses() {
  "$spacefold" count "$1" | python3 -c 'import json, sys
symbols = json.load(sys.stdin)["symbols"].values()
assert sum(it["writes"] for it in symbols) > 0, "there is no code"
print(sum(it["generic_accesses"] for it in symbols))'
}
has_generic() { [ "$(generic_accesses "$1")" -gt 0 ]; }
has_no_generic() { [ "$(generic_accesses "$1")" -eq 0 ]; }

# refuses WORDS COMMAND...: it ends with status 1 and one error, which has the words. Drivers may add that a step failed.
refuses() {
  local status=0
  timeout 60 "${@:2}" 2>refusal || status=$?
  cat refusal
  [ "$status" -eq 1 ] && [ "$(grep error refusal | grep -vc failed)" -eq 1 ] && grep -q "$1" refusal
}

# main_job PLUGIN COMPILER...: the compiler, which writes assembly for gather.cu, runs the plugin and refuses two.
main_job() {
  "${@:2}" -o stock.s
  has_generic stock.s
  "${@:2}" "-fpass-plugin=$1" -o ours.s
  has_no_generic ours.s
  cp "$1" second.so
  refuses "two copies" "${@:2}" "-fpass-plugin=$1" "-fpass-plugin=$PWD/second.so" -o twice.s
}

use_llvm_19() { "$root/scripts/setup" --llvm 19 || skip "LLVM 19 is not installed"; }

use_toolkit() {
  cuda=$("$root/scripts/toolkit") || skip "there is no CUDA toolkit"
  PATH=$PATH:$cuda/bin
}

# build OPTION...: builds the project in a new directory, and goes there.
build() {
  local directory
  directory=$(mktemp -d -p "$work")
  cmake -S "$project" -B "$directory" "-DCMAKE_PREFIX_PATH=$prefix" -DCMAKE_BUILD_TYPE=Release "$@"
  cd "$directory" || exit
  cmake --build .
}

host_clang() {
  main_job "$plugin" clang-22 "${hip[@]}" -S "$inputs/gather.cu"
  # lld is still starting its threads when it loads a plugin, so a refusal races with them.
  clang-22 "${hip[@]}" -c -emit-llvm --no-gpu-bundle-output "$inputs/gather.cu" -o gather.bc
  for _ in {1..10}; do
    refuses "two copies" ld.lld-22 --threads=16 -shared gather.bc --load-pass-plugin={"$plugin","$PWD/second.so"}
  done
}

host_static() {
  local lib clang=$hosts/static-clang
  lib=$(llvm-config-22 --libdir)
  "$root/scripts/setup" --hosts || skip "clang's static libraries are not installed"
  if [ ! "$clang" -nt "$root/test/hosts/static_clang.cpp" ] || [ ! "$clang" -nt "$lib/libLLVMCore.a" ]; then
    # shellcheck disable=SC2046
    clang++-22 $(llvm-config-22 --cxxflags) "$root/test/hosts/static_clang.cpp" -o "$clang" -fuse-ld=lld -rdynamic \
      "$lib"/libclang[A-Z]*.a "$lib"/libLLVM[A-Zi]*.a "$lib"/libPolly*.a -lz -l:libzstd.so.1 -lxml2 -l:libz3.so.4
  fi
  nm -D "$clang" >symbols
  if grep -q LLVMBuildGEP2 symbols || ldd "$clang" | grep libLLVM; then
    echo "this host has LLVM's C interface, and so shows nothing" && false
  fi
  export LD_BIND_NOW=1 # A function that this input does not reach must be there too.
  main_job "$plugin" "$clang" -triple amdgcn-amd-amdhsa -target-cpu gfx942 -fcuda-is-device -O3 -S -xhip "$inputs/gather.cu"
  main_job "$plugin" "$clang" -triple nvptx64-nvidia-cuda -target-cpu sm_70 -fcuda-is-device -O3 -S -xcuda "$inputs/gather.cu"
}

host_hipcc() {
  local llvm=${ROCM_PATH:-/opt/rocm}/llvm
  [ -e "$llvm/include/llvm/Passes/PassBuilder.h" ] || skip "ROCm's LLVM is not installed with its headers"
  LLVM_CONFIG=$llvm/bin/llvm-config CARGO_TARGET_DIR=$root/target/rocm "$root/scripts/install" --prefix rocm \
    --profile dev --llvm "$("$llvm/bin/llvm-config" --version | cut -d. -f1)"
  main_job "$PWD"/rocm/lib/libspacefold-*.so "$llvm/../bin/hipcc" "${hip[@]:1}" -S "$inputs/gather.cu"
}

# rocm_headers DIRECTORY: no package has ROCm 7.2's headers. These are LLVM 22's, with the version, the plugin
# interface and the table of options of ROCm's, and an llvm-config that names them.
rocm_headers() {
  local from config=$1/llvm/Config/llvm-config.h
  from=$(llvm-config-22 --includedir)
  mkdir -p "$1"
  cp -rs "$(realpath "$from/llvm")" "$(realpath "$from/llvm-c")" "$1"
  rm -r "$1/llvm/Plugins"
  ln -s "$(llvm-config-19 --includedir)/llvm/Passes/PassPlugin.h" "$1/llvm/Passes"
  sed -i -E 's/(define LLVM_VERSION_STRING) .*/\1 "22.0.0git"/' "$config"
  sed -i 's/DenseMap<StringRef, Option \*>/StringMap<Option *>/' "$1/llvm/Support/CommandLine.h"
  cat >"$1/llvm-config" <<'END'
#!/bin/sh
case $1 in --includedir | --libdir) dirname "$0" ;; *) llvm-config-22 "$1" ;; esac
END
  chmod +x "$1/llvm-config"
}

# ROCm 7.2's own LLVM library loads the plugin, optimises and writes the assembly.
host_rocm() {
  local library=$hosts/rocm/rocm/llvm/librocmllvm.so headers=$hosts/rocm/include
  use_llvm_19
  if [ ! -e "$library" ]; then
    "$root/bench/python" -m pip download -q --no-deps 'rocm-llvm-python==7.2.2.*' || skip "there is no rocm-llvm-python"
    mkdir -p "$hosts/rocm" && unzip -qo ./*.whl rocm/llvm/librocmllvm.so -d "$hosts/rocm"
  fi
  [ -x "$headers/llvm-config" ] || rocm_headers "$headers"
  LLVM_CONFIG=$headers/llvm-config CARGO_TARGET_DIR=$root/target/rocm-library cargo build --locked -p spacefold \
    --manifest-path "$root/Cargo.toml"
  local ours=$root/target/rocm-library/debug/libspacefold.so
  clang++-22 -std=c++17 -fno-rtti -fno-exceptions "-I$headers" "$root/test/hosts/rocm_llc.cpp" "$library" -o llc
  clang-19 "${hip[@]}" -S -emit-llvm -Xclang -disable-llvm-passes "$inputs/gather.cu" -o gather.ll
  ./llc gather.ll >stock.s
  has_generic stock.s
  ./llc gather.ll "$ours" >ours.s
  has_no_generic ours.s
  cp "$ours" second.so
  refuses "two copies" ./llc gather.ll "$ours" "$PWD/second.so"
  # It has the same major version, but other layouts.
  refuses "LLVM 22.0.0 is loading it" ./llc gather.ll "$plugin"
}

host_llvm23() {
  local clang
  clang=$("$root/scripts/conda" clang-23 clang-23)/bin/clang-23 || skip "there is no clang 23"
  refuses "is loading it" "$clang" "${hip[@]}" -S "$inputs/gather.cu" "-fpass-plugin=$plugin"
}

# Debian has the device runtime for LLVM 19 only. It is unpacked, as it conflicts with any other libomp.
host_openmp() {
  use_llvm_19
  use_toolkit
  export LIBRARY_PATH=$hosts/openmp/usr/lib/llvm-19/lib
  if [ ! -d "$LIBRARY_PATH" ]; then
    apt-get download libomp-19-dev libomp5-19 || skip "there is no libomp-19-dev"
    for package in ./*.deb; do dpkg -x "$package" "$hosts/openmp"; done
  fi
  CARGO_TARGET_DIR=$root/target/llvm19 "$root/scripts/install" --prefix "$work/19" --profile dev --llvm 19
  local prefix=$work/19 ours=$work/19/lib/libspacefold-19.so arch offload flags link
  cp "$ours" "$work/second.so"
  eval "link=($("$prefix/bin/spacefold" flags --openmp --link))"
  refuses "LLVM 19.* is loading it" clang-19 "${hip[@]}" -S "$inputs/gather.cu" "-fpass-plugin=$plugin"
  eval "flags=($("$prefix/bin/spacefold" flags --openmp --options max-clones=4))"
  for arch in gfx942 sm_80; do
    offload=(-O2 -fopenmp "--offload-arch=$arch" -nogpulib "--cuda-path=$cuda" "-L$LIBRARY_PATH" -lomptarget.devicertl)
    cd "$(mktemp -d -p "$work")" || exit
    clang-19 "${offload[@]}" -fPIC -shared -foffload-lto -Wl,--save-temps "$project/offload.c"
    has_generic ./*"$arch".s
    clang-19 "${offload[@]}" -fPIC -shared "${flags[@]}" -Wl,--save-temps "$project/offload.c"
    has_no_generic ./*"$arch".s
    refuses "LLVM 19.* is loading it" clang-19 "${offload[@]}" -fPIC -shared "${link[@]//$ours/$plugin}" "$project/offload.c"
    refuses "two copies" clang-19 "${offload[@]}" -fPIC -shared "${link[@]}" "${link[@]//$ours/$work/second.so}" "$project/offload.c"
    "$prefix/bin/spacefold" report "$project/offload.c" --max-generic 0 -- "${offload[@]}"
    build -DLANGUAGE=C -DCMAKE_C_COMPILER=clang-19 -DSPACEFOLD_OPENMP=ON \
      "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--save-temps" "-DCMAKE_C_FLAGS=${offload[*]}"
    has_no_generic ./*"$arch".s
  done
}

host_cuda_lto() {
  use_toolkit
  local lto=(-O2 "--cuda-path=$cuda" --offload-arch=sm_80 -fgpu-rdc -foffload-lto) options flags
  for options in no-auto closed-world; do
    eval "flags=($("$spacefold" flags --compile))"
    clang++-22 "${lto[@]}" "${flags[@]}" -c "$project"/*.cu
    eval "flags=($("$spacefold" flags --link --options "max-clones=4,$options"))"
    clang++-22 "${lto[@]}" "${flags[@]}" --offload-link -save-temps main.o helper.o "-L$cuda/lib64" -lcudart
    cat ./*sm_80*.s >"$options.ptx"
  done
  cp "$plugin" second.so
  refuses "two copies" clang++-22 "${lto[@]}" "${flags[@]}" "${flags[@]//$plugin/$PWD/second.so}" --offload-link main.o helper.o
  has_generic no-auto.ptx
  has_no_generic closed-world.ptx
  build -DLANGUAGE=CUDA -DCMAKE_CUDA_COMPILER=clang++-22 -DCMAKE_CUDA_ARCHITECTURES=80 -DSPACEFOLD_LINK_OPTIONS=closed-world \
    "-DCMAKE_CUDA_FLAGS=--cuda-path=$cuda -fgpu-rdc -foffload-lto" "-DCMAKE_EXE_LINKER_FLAGS=--offload-link -save-temps"
  has_no_generic ./*sm_80*.s
}

# has_kernel OBJECT: the program has the kernel, and the object's PTX has it with no generic access.
has_kernel() {
  cuobjdump -res-usage app | grep 'Function bump:'
  cuobjdump -ptx "$1" >final.ptx
  has_no_generic final.ptx
}

host_separable() {
  use_toolkit
  build -DLANGUAGE=CUDA -DCMAKE_CUDA_COMPILER=clang++-22 -DCMAKE_CUDA_ARCHITECTURES=80 \
    "-DCMAKE_CUDA_FLAGS=--cuda-path=$cuda" -DCMAKE_CUDA_SEPARABLE_COMPILATION=ON
  has_kernel CMakeFiles/app.dir/main.cu.o
}

host_nvcc() {
  use_toolkit
  build -DLANGUAGE=CUDA "-DCMAKE_CUDA_COMPILER=$cuda/bin/nvcc" -DCMAKE_CUDA_ARCHITECTURES=80 \
    "-DCMAKE_CUDA_COMPILER_LAUNCHER=$spacefold;launch" -DCMAKE_CUDA_SEPARABLE_COMPILATION=ON
  has_kernel CMakeFiles/app.dir/main.cu.o
  # Only clang gives its object this.
  grep -a 'clang version' CMakeFiles/app.dir/main.cu.o >/dev/null
}

host_glibc() {
  command -v micromamba || skip "micromamba is not installed"
  "$root/scripts/package" --portable --profile dev --out .
  tar -xf ./*.tar.gz --strip-components=1
  local allowed newest loader
  # The others are those of GCC 8, which such systems have.
  for allowed in GLIBC_2.28 GLIBCXX_3.4.25 CXXABI_1.3.11 GCC_7.0.0; do
    newest=$(objdump -T bin/spacefold lib/*.so | grep -o "${allowed%_*}_[0-9.]*" | sort -V | tail -n1)
    printf '%s\n' "$newest" "$allowed" | sort --check --version-sort
  done
  objdump -p bin/spacefold lib/*.so | awk '/R(UN)?PATH/ { print; exit 1 }'
  loader=$(find "$hosts/glibc-2.28" -name ld-2.28.so -print -quit)
  "$loader" --library-path "$(dirname "$loader"):$hosts/glibc-2.28/lib" bin/spacefold --version
  main_job "$PWD/lib/libspacefold-22.so" clang-22 "${hip[@]}" -S "$inputs/gather.cu"
  use_llvm_19
  refuses "LLVM 19.* is loading it" clang-19 "${hip[@]}" -S "$inputs/gather.cu" "-fpass-plugin=$PWD/lib/libspacefold-22.so"
}
