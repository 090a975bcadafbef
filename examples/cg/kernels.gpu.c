/* The solver's kernels, one for each parallel loop. */
#include <chpl-gpu-device.h>

#include "layout.h"

_Static_assert((CG_SUM_WIDTH * CG_SUM_WIDTH) == CG_BLOCK_SIZE, "two steps must sum a block");

static int64_t first_entry(int64_t row) {
  return row / CG_SLICE_ROWS * CG_SLICE_ENTRIES + row % CG_SLICE_ROWS;
}

static int inside(int64_t coordinate, int64_t size) {
  return coordinate >= 0 && coordinate < size;
}

/* HPCG's problem: 26 on the diagonal, -1 for each neighbour, and a solution of all ones. These
 * are the rows of the planes from `first_plane` on, and columns count from the first of them. */
CHPL_GPU_KERNEL void cg_assemble(double *restrict values, int32_t *restrict columns,
                                 double *restrict b, int64_t size, int64_t first_plane,
                                 int64_t rows) {
  int64_t row = chpl_gpu_global_id();
  if (row >= rows)
    return;
  double row_sum = 0;
  for (int64_t k = 0; k < CG_ROW_ENTRIES; k++) {
    int64_t x = row % size + k % 3 - 1;
    int64_t y = row / size % size + k / 3 % 3 - 1;
    int64_t z = row / size / size + k / 9 - 1;
    int64_t column = row;
    double value = 0;
    if (inside(x, size) && inside(y, size) && inside(first_plane + z, size)) {
      column = (z * size + y) * size + x;
      value = column == row ? 26 : -1;
    }
    values[first_entry(row) + k * CG_SLICE_ROWS] = value;
    columns[first_entry(row) + k * CG_SLICE_ROWS] = (int32_t)column;
    row_sum += value;
  }
  b[row] = row_sum;
}

CHPL_GPU_KERNEL void cg_start(double *restrict x, double *restrict r, double *restrict p,
                              const double *restrict b, int64_t rows) {
  int64_t i = chpl_gpu_global_id();
  if (i < rows) {
    x[i] = 0;
    r[i] = p[i] = b[i];
  }
}

static double row_times(const double *values, const int32_t *columns, const double *p,
                        int64_t row) {
  int64_t first = first_entry(row);
  double sum = 0;
#pragma unroll
  for (int64_t k = 0; k < CG_ROW_ENTRIES; k++)
    sum += values[first + k * CG_SLICE_ROWS] * p[columns[first + k * CG_SLICE_ROWS]];
  return sum;
}

CHPL_GPU_KERNEL void cg_multiply(double *restrict ap, const double *restrict values,
                                 const int32_t *restrict columns, const double *restrict p,
                                 int64_t rows) {
  int64_t row = chpl_gpu_global_id();
  if (row < rows)
    ap[row] = row_times(values, columns, p, row);
}

/* One sum per tile, added in a fixed order, so that every run gives the same bits. */
CHPL_GPU_KERNEL void cg_dot(double *restrict tile_sums, const double *restrict u,
                            const double *restrict v, int64_t rows) {
  static CHPL_GPU_SHARED double sums[CG_BLOCK_SIZE];
  uint32_t thread = chpl_gpu_getThreadIdxX();
  int64_t tile = chpl_gpu_getBlockIdxX();

  double sum = 0;
#pragma unroll
  for (int64_t k = 0; k < CG_DOT_ELEMENTS; k++) {
    int64_t i = tile * CG_DOT_TILE + k * CG_BLOCK_SIZE + thread;
    if (i < rows)
      sum += u[i] * v[i];
  }
  sums[thread] = sum;
  chpl_gpu_force_sync();
  if (thread >= CG_SUM_WIDTH)
    return;

  for (uint32_t k = 1; k < CG_SUM_WIDTH; k++)
    sum += sums[thread + k * CG_SUM_WIDTH];
  sums[thread] = sum;
  chpl_gpu_force_sync();
  if (thread > 0)
    return;

  for (uint32_t k = 1; k < CG_SUM_WIDTH; k++)
    sum += sums[k];
  tile_sums[tile] = sum;
}

CHPL_GPU_KERNEL void cg_step(double *restrict x, double *restrict r, const double *restrict p,
                             const double *restrict ap, double alpha, int64_t rows) {
  int64_t i = chpl_gpu_global_id();
  if (i < rows) {
    x[i] += alpha * p[i];
    r[i] -= alpha * ap[i];
  }
}

CHPL_GPU_KERNEL void cg_turn(double *restrict p, const double *restrict r, double beta,
                             int64_t rows) {
  int64_t i = chpl_gpu_global_id();
  if (i < rows)
    p[i] = r[i] + beta * p[i];
}

/* ---- The recorded form: each loop also sums its block's share of a dot product ---- */

CHPL_GPU_KERNEL void cg_multiply_and_dot(double *restrict ap, const double *restrict values,
                                         const int32_t *restrict columns, const double *restrict p,
                                         double *restrict block_sums, int64_t rows) {
  int64_t row = chpl_gpu_global_id();
  double term = 0;
  if (row < rows)
    term = p[row] * (ap[row] = row_times(values, columns, p, row));
  chpl_gpu_dev_sum_breduce_double(term, block_sums);
}

/* One block. Keeps the total that it replaces. */
CHPL_GPU_KERNEL void cg_total(cg_dot_t *dot, const double *block_sums, int64_t count) {
  double sum = 0;
#pragma unroll 8
  for (int64_t i = chpl_gpu_getThreadIdxX(); i < count; i += CG_BLOCK_SIZE)
    sum += block_sums[i];
  if (chpl_gpu_getThreadIdxX() == 0)
    dot->before = dot->now;
  chpl_gpu_dev_sum_breduce_double(sum, &dot->now);
}

CHPL_GPU_KERNEL void cg_step_and_dot(double *restrict x, double *restrict r,
                                     const double *restrict p, const double *restrict ap,
                                     const cg_dot_t *restrict rr, const cg_dot_t *restrict pap,
                                     double *restrict block_sums, int64_t rows) {
  int64_t i = chpl_gpu_global_id();
  double alpha = rr->now / pap->now;
  double residual = 0;
  if (i < rows) {
    x[i] += alpha * p[i];
    residual = r[i] -= alpha * ap[i];
  }
  chpl_gpu_dev_sum_breduce_double(residual * residual, block_sums);
}

CHPL_GPU_KERNEL void cg_turn_by(double *restrict p, const double *restrict r,
                                const cg_dot_t *restrict rr, int64_t rows) {
  int64_t i = chpl_gpu_global_id();
  if (i < rows)
    p[i] = r[i] + rr->now / rr->before * p[i];
}
