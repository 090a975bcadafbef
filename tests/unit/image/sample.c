/* Input for the tests of the image readers; clang compiles it for each GPU, and it is never run. */
#ifdef __AMDGPU__
#define KERNEL __attribute__((amdgpu_kernel))
#elif defined __NVPTX__
#define KERNEL __attribute__((nvptx_kernel))
#else
#define KERNEL
#endif

int flag;
double table[3][5] = {{1, 2}};

__attribute__((noinline)) double not_a_kernel(int i) {
  return table[1][i];
}

KERNEL void mixed(char c, double *out, short s) {
  const int initialised[] = {2, 3, 5, 7, 11, 13, 17, 19, 23};
  *out = not_a_kernel(c) + initialised[s] + "a literal"[s] + __func__[s] + flag;
}
