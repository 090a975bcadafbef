/* Input for the tests of the image readers; it is compiled and never run. */
extern "C" {
struct __align__(16) wide {
  double value;
  char tag[9];
};

__device__ int flag;
__device__ double table[3][5] = {{1, 2}};
__constant__ float weights[4];
__managed__ long long total;

__device__ __noinline__ double not_a_kernel(double x) {
  return sin(x);
}

__global__ void mixed(char c, double *out, short s, wide w, float f) {
  __shared__ int tile[8192];
  tile[c] = s;
  __syncthreads();
  *out = not_a_kernel(w.value) + f + weights[c] + table[c][s] + tile[s] + "a literal"[s];
  total += flag;
}

__global__ void idle() {}
}
