// spacefold::plugin includes this where the compiler cannot load the plugin, so that GPU code is
// never built without it in silence. Host code is not affected.
#if defined(__NVCC__)
#error "nvcc cannot load spacefold::plugin; in its place, set CMAKE_CUDA_COMPILER_LAUNCHER to 'spacefold;launch'"
#elif defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)
#error "This compiler cannot load spacefold::plugin; 'spacefold flags --clang COMPILER' says why"
#endif
