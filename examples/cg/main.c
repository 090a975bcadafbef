/* The solver's command line and report. */
#include <chpl-gpu.h>
#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "solver.h"

enum { DEFAULT_SIZE = 64, DEFAULT_ITERATIONS = 5000, REPORT_EVERY = 20, EXIT_USAGE = 2 };

typedef struct {
  int size, max_iterations;
  __typeof__(cg_solve) *solve;
} options_t;

static void print_usage(FILE *to) {
  (void)fprintf(to,
                "Usage: cg [--size N] [--iterations N] [--recorded]\n"
                "Solves HPCG's 27-point problem by conjugate gradients.\n\n"
                "  -n, --size N        points along each side of the grid, 1 to %d (default %d)\n"
                "  -i, --iterations N  give up after this many (default %d)\n"
                "  -r, --recorded      replay a recorded iteration, with block reductions\n",
                CG_MAX_SIZE, DEFAULT_SIZE, DEFAULT_ITERATIONS);
}

static int parse_count(const char *option, const char *text, int max) {
  char *end = NULL;
  long long value = strtoll(text, &end, 10);
  while (isspace((unsigned char)*end))
    end++;
  if (*end != '\0' || value < 1 || value > max)
    errx(EXIT_USAGE, "%s takes a whole number from 1 to %d, not '%s'", option, max, text);
  return (int)value;
}

static options_t parse_options(int argc, char **argv) {
  static const struct option known[] = {{"size", required_argument, NULL, 'n'},
                                        {"iterations", required_argument, NULL, 'i'},
                                        {"recorded", no_argument, NULL, 'r'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  options_t options = {DEFAULT_SIZE, DEFAULT_ITERATIONS, cg_solve};
  for (int option; (option = getopt_long(argc, argv, "n:i:rh", known, NULL)) != -1;) {
    if (option == 'n') {
      options.size = parse_count("--size", optarg, CG_MAX_SIZE);
    } else if (option == 'i') {
      options.max_iterations = parse_count("--iterations", optarg, INT_MAX);
    } else if (option == 'r') {
      options.solve = cg_solve_recorded;
    } else {
      print_usage(option == 'h' ? stdout : stderr);
      exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
  }
  if (optind < argc)
    errx(EXIT_USAGE, "unexpected argument '%s'; the grid is set with --size N", argv[optind]);
  return options;
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_residual(cg_progress_t progress) {
  printf("iteration %4d: residual %.3e\n", progress.iterations, progress.residual);
}

static void print_some_residuals(cg_progress_t progress) {
  if (progress.iterations % REPORT_EVERY == 0)
    print_residual(progress);
}

int main(int argc, char **argv) {
  options_t options = parse_options(argc, argv);

  chpl_gpu_init();
  char *device = NULL;
  chpl_gpu_name(chpl_gpu_get_device(), &device);
  printf("device: %s (%s, %s)\n", device, chpl_gpu_backend_name(), chpl_gpu_mem_strategy_name());
  free(device);

  cg_problem_t problem = cg_create(options.size);
  printf("problem: %d^3 points, 27-point stencil\n", options.size);
  options.solve(&problem, 1, NULL); /* keeps each kernel's loading out of the time */

  double start = seconds_now();
  cg_progress_t last = options.solve(&problem, options.max_iterations, print_some_residuals);
  double seconds = seconds_now() - start;
  if (last.iterations % REPORT_EVERY != 0)
    print_residual(last);

  double error = cg_error(&problem);
  printf("error: %.3e (the largest, against the known solution)\n", error);
  printf("speed: %.2f GFLOP/s (%.3f s)\n",
         1e-9 * cg_operations(&problem, last.iterations) / seconds, seconds);
  cg_destroy(&problem);
  chpl_gpu_finalize();

  (void)fflush(stdout);
  if (!(last.residual <= CG_TOLERANCE))
    errx(EXIT_FAILURE, "did not converge: the residual is not under %g after iteration %d",
         CG_TOLERANCE, last.iterations);
  if (error > CG_MAX_ERROR)
    errx(EXIT_FAILURE, "the solution is wrong: its error is above %g", CG_MAX_ERROR);
  printf("converged at iteration %d\n", last.iterations);
  return EXIT_SUCCESS;
}
