// Types that cross between the shim and Rust. Their twins are in src/ir/ffi.rs and src/host/ffi.rs.
#ifndef SPACEFOLD_SHIM_H
#define SPACEFOLD_SHIM_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Config/llvm-config.h"

#include <cstddef>

// Borrowed bytes, with no terminator.
struct Text {
  const char *Data;
  size_t Size;
};

inline llvm::StringRef ref(Text T) { return {T.Data, T.Size}; }
inline Text text(llvm::StringRef S) { return {S.data(), S.size()}; }

#endif
