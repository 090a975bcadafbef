/* The solver with its iteration recorded. Dot products stay on the device, so nothing in the
 * recording changes from one iteration to the next. */
#include <math.h>

#include "forall.h"
#include "solver.h"

typedef struct {
  int64_t blocks;
  double *block_sums;
  cg_dot_t *rr, *pap;
} dots_t;

static void *record_iteration(cg_problem_t *cg, dots_t *dots) {
  chpl_gpu_record_begin(HERE);
  FORALL("cg_multiply_and_dot", cg->rows, &cg->ap, &cg->values, &cg->columns, &cg->p,
         &dots->block_sums, &cg->rows);
  FORALL("cg_total", CG_BLOCK_SIZE, &dots->pap, &dots->block_sums, &dots->blocks);
  FORALL("cg_step_and_dot", cg->rows, &cg->x, &cg->r, &cg->p, &cg->ap, &dots->rr, &dots->pap,
         &dots->block_sums, &cg->rows);
  FORALL("cg_total", CG_BLOCK_SIZE, &dots->rr, &dots->block_sums, &dots->blocks);
  FORALL("cg_turn_by", cg->rows, &cg->p, &cg->r, &dots->rr, &cg->rows);
  return chpl_gpu_record_end(HERE);
}

static double sum_on_host(const double *terms, int64_t count) {
  double sum = 0;
  chpl_gpu_reduce(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_DOUBLE, terms, (size_t)count, &sum, NULL, HERE);
  return sum;
}

cg_progress_t cg_solve_recorded(cg_problem_t *cg, int max_iterations,
                                void (*observe)(cg_progress_t)) {
  bool was_sync = chpl_gpu_set_task_sync(false);
  dots_t dots = {.blocks = divide_up(cg->rows, CG_BLOCK_SIZE), .rr = NEW_ARRAY(cg_dot_t, 2)};
  dots.block_sums = NEW_ARRAY(double, dots.blocks);
  dots.pap = dots.rr + 1;

  FORALL("cg_start", cg->rows, &cg->x, &cg->r, &cg->p, &cg->b, &cg->rows);
  FORALL("cg_dot", cg->tiles * CG_BLOCK_SIZE, &dots.block_sums, &cg->r, &cg->r, &cg->rows);
  double first_rr = sum_on_host(dots.block_sums, cg->tiles);
  chpl_gpu_fill(dots.rr, &(cg_dot_t){.now = first_rr}, sizeof(cg_dot_t), 2, HERE);

  void *iteration = record_iteration(cg, &dots);
  cg_progress_t progress = {.iterations = 0, .residual = 1};
  while (progress.iterations < max_iterations && progress.residual > CG_TOLERANCE) {
    chpl_gpu_replay(iteration, HERE);
    double rr = sum_on_host(dots.block_sums, dots.blocks);
    progress = (cg_progress_t){progress.iterations + 1, sqrt(rr / first_rr)};
    if (observe)
      observe(progress);
  }

  chpl_gpu_record_free(iteration);
  chpl_gpu_mem_free(dots.block_sums, HERE);
  chpl_gpu_mem_free(dots.rr, HERE);
  chpl_gpu_set_task_sync(was_sync);
  return progress;
}
