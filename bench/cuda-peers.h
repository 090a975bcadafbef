/* The peers written in CUDA C. They share the runtime's primary context, and so its arrays. */
#ifndef BENCH_CUDA_PEERS_H
#define BENCH_CUDA_PEERS_H

#ifdef __cplusplus
extern "C" {
#endif

#include "bench/triad.h"
#include "examples/cg/solver.h"

/* Each returns when its work is done, and ends the program on an error. */
void cuda_triad(void *state);
cg_progress_t cuda_cg_solve(cg_problem_t *problem, int max_iterations);
cg_progress_t cuda_cg_solve_with_cub(cg_problem_t *problem, int max_iterations);

#ifdef __cplusplus
}
#endif
#endif
