/* The same kernels and global as SAMPLE_PTX, for nvcc to make a cubin and a fatbin of. */
__device__ int table[3];

extern "C" __global__ void mixed(char a, int *b, short c) {
  *b = table[a] + c;
}

extern "C" __global__ void __launch_bounds__(128) tiled(int n) {
  __shared__ volatile int tile[256];
  tile[threadIdx.x] = n;
}
