// What clang needs from a toolkit to compile a kernel's host side.
struct dim3 {
  int x, y, z;
};
extern "C" {
int cudaSetupArgument(void *, long, long);
int cudaLaunch(void *);
int cudaLaunchKernel(const void *, dim3, dim3, void **, long, void *);
int hipLaunchKernel(const void *, dim3, dim3, void **, long, void *);
}
