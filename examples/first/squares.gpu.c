/* The first program's kernel: the body of `forall i in 0..<n do squares[i] = i * i`. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void fill_squares(int64_t *squares, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    squares[i] = i * i;
}
