/* The solver of ../cg, with the grid cut into a slab of planes for each rank. Every call here, and
 * cg_solve on a slab, is collective over MPI_COMM_WORLD. */
#ifndef CG_SLAB_H
#define CG_SLAB_H

#include "../cg/solver.h"

typedef struct {
  cg_problem_t cg; /* this rank's rows; first, so that its address is the slab's */
  struct {
    int rank;     /* MPI_PROC_NULL at the grid's edge */
    double *edge; /* our plane of `p` beside it */
    double *halo; /* where that goes, in its memory */
  } neighbours[2];
} slab_t;

/* There are at most `size` ranks. */
slab_t slab_create(int64_t size);

/* As cg_error, over the whole grid. */
double slab_error(const slab_t *slab);

#endif
