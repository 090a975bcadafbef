/* The solver in checked mode against itself, on the back end in CHPL_GPU or the best one. */
#include <chpl-gpu.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/harness.h"
#include "examples/cg/solver.h"

enum { ITERATIONS = 20 };

static cg_problem_t problem;
static cg_progress_t reached;
static double right_residual;

/* The mode is fixed at init, so each round has a runtime of its own, warmed by one iteration. */
static void restart(void *mode) {
  int64_t size = problem.size;
  cg_destroy(&problem);
  chpl_gpu_finalize();
  if (setenv("CHPL_GPU_CHECK", mode, 1) != 0)
    err(EXIT_FAILURE, "cannot set the environment");
  chpl_gpu_init();
  problem = cg_create(size);
  reached = cg_solve(&problem, 1, NULL);
}

static void solve(void *mode) {
  (void)mode;
  reached = cg_solve(&problem, ITERATIONS, NULL);
}

static bool verify(void *mode) {
  return reached.iterations == ITERATIONS && reached.residual == right_residual &&
         strcmp(chpl_gpu_get_option("CHPL_GPU_CHECK"), mode) == 0;
}

static void compare(int size) {
  char name[64];
  (void)snprintf(name, sizeof name, "checked solver %d^3 %s", size, chpl_gpu_backend_name());
  if (!bench_wants(name))
    return;
  problem = cg_create(size);
  right_residual = cg_solve(&problem, ITERATIONS, NULL).residual;
  bench_compare(&(bench_job_t){name,
                               BENCH_TIME,
                               ITERATIONS,
                               2,
                               {NULL, restart, solve, verify, "on"},
                               {"checked mode off", restart, solve, verify, "off"}});
  cg_destroy(&problem);
}

int main(int argc, char **argv) {
  const char *backend = getenv("CHPL_GPU");
  bench_start(argc, argv, backend ? backend : "auto");
  if (strcmp(chpl_gpu_backend_name(), "cpu") == 0)
    compare(64);
  compare(128);
  return bench_finish();
}
