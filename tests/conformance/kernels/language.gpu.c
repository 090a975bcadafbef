/* Kernels that use plain C and its maths library. */
#include <chpl-gpu-device.h>

#include "tests/conformance/kernels/both_sides.h"

CHPL_GPU_KERNEL void call_functions(const double *pairs, double *out, bool as_floats) {
  int64_t i = chpl_gpu_global_id();
  if (as_floats)
    evaluate_floats((float)pairs[2 * i], (float)pairs[2 * i + 1], out + i * FUNCTIONS);
  else
    evaluate_doubles(pairs[2 * i], pairs[2 * i + 1], out + i * FUNCTIONS);
}

CHPL_GPU_KERNEL void compute_exactly(const double *values, double *out) {
  int64_t i = chpl_gpu_global_id();
  evaluate_exactly(values[chpl_gpu_getBlockIdxX()], values[chpl_gpu_getThreadIdxX()],
                   out + i * EXACT_RESULTS);
}

CHPL_GPU_KERNEL void run_plain_c(const uint64_t *seeds, uint64_t *out) {
  int64_t i = chpl_gpu_global_id();
  use_the_language(seeds[i], out + i * LANGUAGE_RESULTS);
}
