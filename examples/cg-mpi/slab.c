/* What ranks add to the solver: halos, which travel by puts, and sums. */
#include "slab.h"

#include <chpl-gpu-mpi.h>

#include "../cg/forall.h"

enum { BELOW, ABOVE };

/* Sends a message to the neighbour on one side, and receives the other's. */
static void shift(const slab_t *slab, int to, void *out, void *in, int bytes) {
  MPI_Sendrecv(out, bytes, MPI_BYTE, slab->neighbours[to].rank, 0, in, bytes, MPI_BYTE,
               slab->neighbours[!to].rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* A put follows the kernel that wrote `p`. The neighbours are done with their last halos, since
 * they have taken part in a dot product; an empty message tells them that the new ones are in. */
static void exchange_halos(cg_problem_t *cg) {
  const slab_t *slab = (const slab_t *)cg;
  for (int side = BELOW; side <= ABOVE; side++)
    if (slab->neighbours[side].rank != MPI_PROC_NULL)
      chpl_gpu_comm_put(slab->neighbours[side].rank, 0, slab->neighbours[side].halo, 0,
                        slab->neighbours[side].edge, (size_t)cg->halo * sizeof(double), 0, HERE);
  for (int side = BELOW; side <= ABOVE; side++)
    shift(slab, side, NULL, NULL, 0);
}

static double sum_over_ranks(double term) {
  MPI_Allreduce(MPI_IN_PLACE, &term, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return term;
}

slab_t slab_create(int64_t size) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int64_t first_plane = size * rank / ranks;
  slab_t slab = {.cg =
                     cg_create_planes(size, first_plane, size * (rank + 1) / ranks - first_plane)};
  cg_problem_t *cg = &slab.cg;
  cg->exchange = exchange_halos;
  cg->sum_over_ranks = sum_over_ranks;

  slab.neighbours[BELOW].rank = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  slab.neighbours[ABOVE].rank = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  slab.neighbours[BELOW].edge = cg->p;
  slab.neighbours[ABOVE].edge = cg->p + cg->rows - cg->halo;
  double *halos[] = {[BELOW] = cg->p - cg->halo, [ABOVE] = cg->p + cg->rows};
  for (int side = BELOW; side <= ABOVE; side++)
    shift(&slab, side, (void *)&halos[side], (void *)&slab.neighbours[!side].halo, sizeof(void *));
  return slab;
}

double slab_error(const slab_t *slab) {
  double error = cg_error(&slab->cg);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return error;
}
