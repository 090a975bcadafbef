/* Conjugate gradients, without a preconditioner, on HPCG's 27-point problem. Errors go to the
 * runtime's default handler, which exits. */
#ifndef CG_SOLVER_H
#define CG_SOLVER_H

#include <stdint.h>

enum { CG_MAX_SIZE = 1290 }; /* the largest cube whose columns fit in 32 bits */

/* The solver stops once the residual's norm has fallen to this fraction of the first. */
#define CG_TOLERANCE 1e-10
/* The solution is all ones, and an element further than this from 1 is wrong. */
#define CG_MAX_ERROR 1e-6

/* A x = b on a grid of size^3 points. layout.h describes the matrix. */
typedef struct cg_problem {
  int64_t size, rows, tiles;
  int64_t halo; /* further elements of `p` on each side, which belong to other ranks */
  double *values;
  int32_t *columns;
  double *b, *x, *r, *p, *ap;
  double *tile_sums; /* page-locked: kernels write it and the host reads it */
  /* For a grid that ranks share, and otherwise NULL: fills the halos; sums a term from each rank.
   */
  void (*exchange)(struct cg_problem *cg);
  double (*sum_over_ranks)(double term);
} cg_problem_t;

typedef struct {
  int iterations;
  double residual; /* as a fraction of the first */
} cg_progress_t;

/* On the task's device; 1 <= size <= CG_MAX_SIZE. */
cg_problem_t cg_create(int64_t size);
/* Only these planes of the grid, with a halo of one plane unless they are all of it. */
cg_problem_t cg_create_planes(int64_t size, int64_t first_plane, int64_t planes);
void cg_destroy(cg_problem_t *cg);

/* Starts from x = 0. `observe`, unless NULL, is called after each iteration. */
cg_progress_t cg_solve(cg_problem_t *cg, int max_iterations, void (*observe)(cg_progress_t));

/* The same, with one iteration recorded and replayed, so that the host waits once in each. Only for
 * a whole grid. */
cg_progress_t cg_solve_recorded(cg_problem_t *cg, int max_iterations,
                                void (*observe)(cg_progress_t));

/* The largest distance of an element of x from 1; infinite if one is not a number. */
double cg_error(const cg_problem_t *cg);

/* The useful floating-point operations in so many iterations, over the whole grid: stored zeros do
 * not count. */
double cg_operations(const cg_problem_t *cg, int iterations);

#endif
