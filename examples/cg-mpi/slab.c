#include "slab.h"

#include <chpl-gpu-mpi.h>
#include <math.h>

#include "../cg/forall.h"

enum { BELOW, ABOVE };

/* Sends a message to the neighbour on one side, and receives the other's. */
static void shift(const slab_t *slab, int to, void *out, void *in, int bytes) {
  MPI_Sendrecv(out, bytes, MPI_BYTE, slab->neighbours[to].rank, 0, in, bytes, MPI_BYTE,
               slab->neighbours[!to].rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

slab_t slab_create(int64_t size) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int64_t plane = size * size, first_plane = size * rank / ranks;
  slab_t slab = {.cg = {.file = chpl_gpu_register_filename(__FILE__), .size = size}};
  cg_problem_t *cg = &slab.cg;
  cg->rows = (size * (rank + 1) / ranks - first_plane) * plane;
  cg->tiles = divide_up(cg->rows, CG_DOT_TILE);

  int64_t entries = divide_up(cg->rows, CG_SLICE_ROWS) * CG_SLICE_ENTRIES;
  cg->values = NEW_ARRAY(cg, double, entries);
  cg->columns = NEW_ARRAY(cg, int32_t, entries);
  double **vectors[] = {&cg->b, &cg->x, &cg->r, &cg->ap};
  for (size_t i = 0; i < sizeof vectors / sizeof vectors[0]; i++)
    *vectors[i] = NEW_ARRAY(cg, double, cg->rows);
  cg->p = (double *)NEW_ARRAY(cg, double, cg->rows + 2 * plane) + plane;
  cg->tile_sums = chpl_gpu_mem_calloc((size_t)cg->tiles, sizeof(double), 0, __LINE__, cg->file);
  FORALL(cg, "cg_assemble_slab", cg->rows, &cg->values, &cg->columns, &cg->b, &size, &first_plane,
         &cg->rows);
  chpl_gpu_task_fence();

  slab.neighbours[BELOW].rank = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  slab.neighbours[ABOVE].rank = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  slab.neighbours[BELOW].edge = cg->p;
  slab.neighbours[ABOVE].edge = cg->p + cg->rows - plane;
  double *halos[] = {[BELOW] = cg->p - plane, [ABOVE] = cg->p + cg->rows};
  for (int side = BELOW; side <= ABOVE; side++)
    shift(&slab, side, (void *)&halos[side], (void *)&slab.neighbours[!side].halo, sizeof(void *));
  return slab;
}

void slab_destroy(slab_t *slab) {
  slab->cg.p -= slab->cg.size * slab->cg.size;
  cg_destroy(&slab->cg);
}

/* A put follows the kernel that wrote `p`. The neighbours are done with their last halos, since
 * they have taken part in a dot product; an empty message tells them that the new ones are in. */
static void exchange_halos(const slab_t *slab) {
  const cg_problem_t *cg = &slab->cg;
  for (int side = BELOW; side <= ABOVE; side++)
    if (slab->neighbours[side].rank != MPI_PROC_NULL)
      chpl_gpu_comm_put(slab->neighbours[side].rank, 0, slab->neighbours[side].halo, 0,
                        slab->neighbours[side].edge, (size_t)(cg->size * cg->size) * sizeof(double),
                        0, __LINE__, cg->file);
  for (int side = BELOW; side <= ABOVE; side++)
    shift(slab, side, NULL, NULL, 0);
}

static double dot(cg_problem_t *cg, double *u, double *v) {
  FORALL(cg, "cg_dot", cg->tiles * CG_BLOCK_SIZE, &cg->tile_sums, &u, &v, &cg->rows);
  chpl_gpu_task_fence();
  double sum = 0;
  for (const double *tile = cg->tile_sums; tile < cg->tile_sums + cg->tiles; tile++)
    sum += *tile;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/* Gives the new r.r. */
static double iterate(slab_t *slab, double rr) {
  cg_problem_t *cg = &slab->cg;
  exchange_halos(slab);
  FORALL(cg, "cg_multiply", cg->rows, &cg->ap, &cg->values, &cg->columns, &cg->p, &cg->rows);
  double alpha = rr / dot(cg, cg->p, cg->ap);
  FORALL(cg, "cg_step", cg->rows, &cg->x, &cg->r, &cg->p, &cg->ap, &alpha, &cg->rows);
  double next_rr = dot(cg, cg->r, cg->r);
  FORALL(cg, "cg_turn", cg->rows, &cg->p, &cg->r, &(double){next_rr / rr}, &cg->rows);
  return next_rr;
}

cg_progress_t slab_solve(slab_t *slab, int max_iterations, void (*observe)(cg_progress_t)) {
  cg_problem_t *cg = &slab->cg;
  bool was_sync = chpl_gpu_set_task_sync(false);
  FORALL(cg, "cg_start", cg->rows, &cg->x, &cg->r, &cg->p, &cg->b, &cg->rows);
  double first_rr = dot(cg, cg->r, cg->r);
  cg_progress_t progress = {.residual = 1};
  for (double rr = first_rr;
       progress.iterations < max_iterations && progress.residual > CG_TOLERANCE;) {
    rr = iterate(slab, rr);
    progress.iterations++;
    progress.residual = sqrt(rr / first_rr);
    if (observe)
      observe(progress);
  }
  chpl_gpu_task_fence();
  chpl_gpu_set_task_sync(was_sync);
  return progress;
}

double slab_error(const slab_t *slab) {
  double error = cg_error(&slab->cg);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return error;
}
