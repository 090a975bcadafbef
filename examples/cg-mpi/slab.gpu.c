/* The one kernel that a slab needs beside those of the single-rank solver. */
#include <chpl-gpu-device.h>

#include "../cg/layout.h"

/* The rows of the planes from `first_plane` on. Columns count from the slab's first row, so those
 * of the halo below are negative. */
CHPL_GPU_KERNEL void cg_assemble_slab(double *restrict values, int32_t *restrict columns,
                                      double *restrict b, int64_t size, int64_t first_plane,
                                      int64_t rows) {
  int64_t row = chpl_gpu_global_id();
  if (row >= rows)
    return;
  const int64_t at[3] = {row % size, row / size % size, first_plane + row / size / size};
  int64_t entry = row / CG_SLICE_ROWS * CG_SLICE_ENTRIES + row % CG_SLICE_ROWS;
  b[row] = 0;
  for (int64_t k = 0; k < CG_ROW_ENTRIES; k++, entry += CG_SLICE_ROWS) {
    const int64_t step[3] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
    bool exists = true;
    for (int axis = 0; axis < 3; axis++)
      exists &= at[axis] + step[axis] >= 0 && at[axis] + step[axis] < size;
    int64_t distance = exists ? (step[2] * size + step[1]) * size + step[0] : 0;
    columns[entry] = (int32_t)(row + distance);
    b[row] += values[entry] = !exists ? 0 : distance ? -1 : 26;
  }
}
