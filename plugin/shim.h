// Types that cross between the shim and Rust. Their twins are in src/ir/ffi.rs and src/host/ffi.rs.
#ifndef SPACEFOLD_SHIM_H
#define SPACEFOLD_SHIM_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Config/llvm-config.h"

#include <cstddef>
#include <cstdint>

// Borrowed bytes, with no terminator.
struct Text {
  const char *Data;
  size_t Size;
};

// build.rs holds these against their twins.
enum class Point : uint8_t { Start, Simplify, Optimize, Last, LinkStart, LinkLast };
enum class Change : uint8_t { Nothing, Instructions, ControlFlow };

inline llvm::StringRef ref(Text T) { return {T.Data, T.Size}; }
inline Text text(llvm::StringRef S) { return {S.data(), S.size()}; }

#endif
