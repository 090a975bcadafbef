/* Kernels from chpl-gpu-cc against CUDA C, on the same arrays: the triad and the solver. */
#include <chpl-gpu.h>

#include "bench/cuda-peers.h"

enum { TRIAD_PASSES = 50, SOLVER_MAX_ITERATIONS = 1000 };

static void compare_triads(const char *name) {
  if (!bench_wants(name))
    return;
  triad_t triad = triad_create(TRIAD_PASSES);
  bench_job_t job = triad_job(&triad, name, 0.99);
  job.peer = job.ours;
  job.peer.name = "nvcc's triad";
  job.peer.run = cuda_triad;
  bench_compare(&job);
  triad_destroy(&triad);
}

typedef struct {
  bool recorded; /* against CUB; otherwise both sides sum by tiles */
  cg_problem_t problem;
  int iterations;
  cg_progress_t reached;
} solve_t;

static void spoil_solution(void *state) {
  solve_t *solve = state;
  chpl_gpu_memset(solve->problem.x, UINT8_MAX, (size_t)solve->problem.rows * sizeof(double));
}

static void solve_with_runtime(void *state) {
  solve_t *solve = state;
  solve->reached =
      (solve->recorded ? cg_solve_recorded : cg_solve)(&solve->problem, solve->iterations, NULL);
}

static void solve_with_cuda(void *state) {
  solve_t *solve = state;
  solve->reached = (solve->recorded ? cuda_cg_solve_with_cub : cuda_cg_solve)(&solve->problem,
                                                                              solve->iterations);
}

static bool is_solved(void *state) {
  solve_t *solve = state;
  return solve->reached.iterations == solve->iterations &&
         cg_error(&solve->problem) <= CG_MAX_ERROR;
}

static void compare_solvers(const char *name, int size, bool recorded, double target) {
  if (!bench_wants(name))
    return;
  solve_t solve = {.recorded = recorded, .problem = cg_create(size)};
  /* Just short of convergence, so that rounding cannot give the sides different work. */
  solve.iterations = cg_solve(&solve.problem, SOLVER_MAX_ITERATIONS, NULL).iterations - 2;
  bench_compare(
      &(bench_job_t){.name = name,
                     .measure = BENCH_FLOPS,
                     .work = cg_operations(&solve.problem, solve.iterations),
                     .target = target,
                     .ours = {NULL, spoil_solution, solve_with_runtime, is_solved, &solve},
                     .peer = {recorded ? "CUDA C with CUB" : "the same in CUDA C", spoil_solution,
                              solve_with_cuda, is_solved, &solve}});
  cg_destroy(&solve.problem);
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  compare_triads("triad nvidia");
  compare_solvers("solver 128^3", 128, false, 0.97);
  compare_solvers("recorded solver 32^3", 32, true, 1.3);
  compare_solvers("recorded solver 128^3", 128, true, 1.0);
  return bench_finish();
}
