// The one function that the shim and LLVM's C interface need of a libstdc++ newer than GCC 8's,
// which systems with glibc 2.28 have. Nothing in LLVM would catch its exception.
#include <exception>

[[gnu::visibility("hidden")]] void badArrayLength() asm("_ZSt28__throw_bad_array_new_lengthv");
void badArrayLength() { std::terminate(); }
