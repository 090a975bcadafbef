/* The solver's host code, in the calls that a compiler emits for parallel loops. */
#include "solver.h"

#include <math.h>

#include "forall.h"

cg_problem_t cg_create(int64_t size) {
  return cg_create_planes(size, 0, size);
}

cg_problem_t cg_create_planes(int64_t size, int64_t first_plane, int64_t planes) {
  cg_problem_t cg = {
      .size = size, .rows = planes * size * size, .halo = planes < size ? size * size : 0};
  cg.tiles = divide_up(cg.rows, CG_DOT_TILE);
  int64_t entries = divide_up(cg.rows, CG_SLICE_ROWS) * CG_SLICE_ENTRIES;
  cg.values = NEW_ARRAY(double, entries);
  cg.columns = NEW_ARRAY(int32_t, entries);
  cg.b = NEW_ARRAY(double, cg.rows);
  cg.x = NEW_ARRAY(double, cg.rows);
  cg.r = NEW_ARRAY(double, cg.rows);
  cg.p = (double *)NEW_ARRAY(double, cg.rows + 2 * cg.halo) + cg.halo;
  cg.ap = NEW_ARRAY(double, cg.rows);
  cg.tile_sums = chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, chpl_gpu_get_device(),
                                (size_t)cg.tiles * sizeof(double), 0, HERE);
  FORALL("cg_assemble", cg.rows, &cg.values, &cg.columns, &cg.b, &size, &first_plane, &cg.rows);
  chpl_gpu_task_fence();
  return cg;
}

void cg_destroy(cg_problem_t *cg) {
  void *blocks[] = {cg->values, cg->columns,      cg->b,  cg->x,
                    cg->r,      cg->p - cg->halo, cg->ap, cg->tile_sums};
  for (size_t i = 0; i < sizeof blocks / sizeof blocks[0]; i++)
    chpl_gpu_mem_free(blocks[i], HERE);
}

static double dot(cg_problem_t *cg, double *u, double *v) {
  FORALL("cg_dot", cg->tiles * CG_BLOCK_SIZE, &cg->tile_sums, &u, &v, &cg->rows);
  chpl_gpu_task_fence();
  double sum = 0;
  for (int64_t tile = 0; tile < cg->tiles; tile++)
    sum += cg->tile_sums[tile];
  return cg->sum_over_ranks ? cg->sum_over_ranks(sum) : sum;
}

cg_progress_t cg_solve(cg_problem_t *cg, int max_iterations, void (*observe)(cg_progress_t)) {
  /* Launches queue up, and the host waits only for the dot products. */
  bool was_sync = chpl_gpu_set_task_sync(false);

  FORALL("cg_start", cg->rows, &cg->x, &cg->r, &cg->p, &cg->b, &cg->rows);
  double first_rr = dot(cg, cg->r, cg->r);
  double rr = first_rr;
  cg_progress_t progress = {.iterations = 0, .residual = 1};
  while (progress.iterations < max_iterations && progress.residual > CG_TOLERANCE) {
    if (cg->exchange)
      cg->exchange(cg);
    FORALL("cg_multiply", cg->rows, &cg->ap, &cg->values, &cg->columns, &cg->p, &cg->rows);
    double alpha = rr / dot(cg, cg->p, cg->ap);
    FORALL("cg_step", cg->rows, &cg->x, &cg->r, &cg->p, &cg->ap, &alpha, &cg->rows);
    double next_rr = dot(cg, cg->r, cg->r);
    double beta = next_rr / rr;
    FORALL("cg_turn", cg->rows, &cg->p, &cg->r, &beta, &cg->rows);
    rr = next_rr;
    progress = (cg_progress_t){progress.iterations + 1, sqrt(rr / first_rr)};
    if (observe)
      observe(progress);
  }

  chpl_gpu_task_fence();
  chpl_gpu_set_task_sync(was_sync);
  return progress;
}

double cg_error(const cg_problem_t *cg) {
  size_t bytes = (size_t)cg->rows * sizeof(double);
  double *x = chpl_gpu_mem_alloc(bytes, 0, HERE);
  chpl_gpu_copy_device_to_host(x, chpl_gpu_get_device(), cg->x, bytes, 0, HERE);
  double error = 0;
  for (int64_t i = 0; i < cg->rows; i++)
    error = fmax(error, isnan(x[i]) ? INFINITY : fabs(x[i] - 1));
  chpl_gpu_mem_free(x, HERE);
  return error;
}

double cg_operations(const cg_problem_t *cg, int iterations) {
  /* A multiply and an add for each nonzero, and for each row in two dots and three updates. */
  double nonzeros = pow((double)(3 * cg->size - 2), 3);
  return 2 * (nonzeros + 5 * pow((double)cg->size, 3)) * iterations;
}
