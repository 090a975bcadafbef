/* The solver against itself, in checked mode and under the profile and the trace, on the back end
 * in CHPL_GPU or the best one. */
#include <chpl-gpu.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/harness.h"
#include "examples/cg/solver.h"

enum { SMALLEST_EVENT = 50 };

typedef struct {
  const char *check, *profile, *trace;
} run_mode_t;

static char trace_file[] = P_tmpdir "/chpl-gpu-trace-XXXXXX";
static run_mode_t plain = {"off", "off", "off"}, checked = {"on", "off", "off"},
                  traced = {"off", "on", trace_file};

static cg_progress_t (*solver)(cg_problem_t *, int, void (*)(cg_progress_t));
static int iterations;
static cg_problem_t problem;
static cg_progress_t reached;
static double right_residual;

/* The mode is fixed at init, so each round has a runtime of its own, warmed by one iteration. */
static void restart(void *state) {
  const run_mode_t *mode = state;
  int64_t size = problem.size;
  cg_destroy(&problem);
  chpl_gpu_finalize();
  if (setenv("CHPL_GPU_CHECK", mode->check, 1) != 0 ||
      setenv("CHPL_GPU_PROFILE", mode->profile, 1) != 0 ||
      setenv("CHPL_GPU_TRACE", mode->trace, 1) != 0)
    err(EXIT_FAILURE, "cannot set the environment");
  chpl_gpu_init();
  problem = cg_create(size);
  reached = solver(&problem, 1, NULL);
}

static void solve(void *state) {
  (void)state;
  reached = solver(&problem, iterations, NULL);
}

static bool verify(void *state) {
  const run_mode_t *mode = state;
  return reached.iterations == iterations && reached.residual == right_residual &&
         strcmp(chpl_gpu_get_option("CHPL_GPU_CHECK"), mode->check) == 0 &&
         strcmp(chpl_gpu_get_option("CHPL_GPU_PROFILE"), mode->profile) == 0 &&
         strcmp(chpl_gpu_get_option("CHPL_GPU_TRACE"), mode->trace) == 0;
}

static void compare(const char *job, bool recorded, int size, run_mode_t *mode, double target) {
  char name[64];
  (void)snprintf(name, sizeof name, "%s %d^3 %s", job, size, chpl_gpu_backend_name());
  if (!bench_wants(name))
    return;
  solver = recorded ? cg_solve_recorded : cg_solve;
  iterations = mode == &traced ? 100 : 20; /* enough for the trace to be written as it goes */
  problem = cg_create(size);
  right_residual = solver(&problem, iterations, NULL).residual;
  bench_compare(&(bench_job_t){name,
                               BENCH_TIME,
                               iterations,
                               target,
                               {NULL, restart, solve, verify, mode},
                               {"the same with that off", restart, solve, verify, &plain}});
  cg_destroy(&problem);
  struct stat written;
  if (mode == &traced &&
      (stat(trace_file, &written) != 0 || written.st_size < (off_t)iterations * SMALLEST_EVENT))
    errx(EXIT_FAILURE, "%s: the trace is empty", name);
}

static void remove_trace(void) {
  unlink(trace_file);
}

int main(int argc, char **argv) {
  const char *backend = getenv("CHPL_GPU");
  bench_start(argc, argv, backend ? backend : "auto");
  if (mkstemp(trace_file) < 0 || atexit(remove_trace) != 0)
    err(EXIT_FAILURE, "cannot make %s", trace_file);
  if (strcmp(chpl_gpu_backend_name(), "cpu") == 0)
    compare("checked solver", false, 64, &checked, 2);
  compare("checked solver", false, 128, &checked, 2);
  compare("traced solver", false, 128, &traced, 1.1);
  compare("traced recorded solver", true, 128, &traced, 1.1);
  return bench_finish();
}
