/* The distributed solver's command line and report. Rank 0 does the talking. */
#include <chpl-gpu-mpi.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "slab.h"

enum { DEFAULT_SIZE = 64, MAX_ITERATIONS = 5000, REPORT_EVERY = 20, EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: mpirun -n RANKS cg-mpi [--size N] [--compare]\n"
    "Solves HPCG's 27-point problem by conjugate gradients, with a slab of planes on each rank.\n\n"
    "  -n, --size N   points along each side of the grid (default 64)\n"
    "  -c, --compare  also solve it on rank 0 alone, and compare every residual";

static int rank, ranks;
static double residuals[MAX_ITERATIONS + 1], largest_difference;

/* Collective. The status is rank 0's alone, since a launcher ends the job at the first failure. */
__attribute__((noreturn, format(printf, 2, 3))) static void finish(int status, const char *format,
                                                                   ...) {
  if (rank == 0) {
    (void)fflush(stdout);
    FILE *to = status ? stderr : stdout;
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(to, format, arguments);
    va_end(arguments);
    (void)fputc('\n', to);
  }
  MPI_Finalize();
  exit(rank == 0 ? status : EXIT_SUCCESS);
}

static void parse_options(int argc, char **argv, long *size, bool *compare) {
  static const struct option known[] = {{"size", required_argument, NULL, 'n'},
                                        {"compare", no_argument, NULL, 'c'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  opterr = rank == 0;
  for (int option; (option = getopt_long(argc, argv, "n:ch", known, NULL)) != -1;) {
    char *end = NULL;
    if (option == 'c')
      *compare = true;
    else if (option != 'n')
      finish(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE, "%s", usage);
    else if (*size = strtol(optarg, &end, 10),
             *size < 1 || *size > CG_MAX_SIZE || end[strspn(end, " \t\r\n")])
      finish(EXIT_USAGE, "--size takes a whole number from 1 to %d, not '%s'", CG_MAX_SIZE, optarg);
  }
  if (optind < argc)
    finish(EXIT_USAGE, "unexpected argument '%s'\n%s", argv[optind], usage);
  if (*size < ranks)
    finish(EXIT_USAGE, "a grid of %ld planes cannot be shared among %d ranks", *size, ranks);
}

static void keep_residual(cg_progress_t progress) {
  residuals[progress.iterations] = progress.residual;
  if (rank == 0 && progress.iterations % REPORT_EVERY == 0)
    printf("iteration %4d: residual %.3e\n", progress.iterations, progress.residual);
}

/* Sums round differently when they are split, which shows most as the residual nears its floor. */
static void compare_residual(cg_progress_t alone) {
  double allowed = 1e-6 * alone.residual + CG_TOLERANCE / 10;
  largest_difference =
      fmax(largest_difference, fabs(residuals[alone.iterations] - alone.residual) / allowed);
}

static bool matches_single_rank(long size, int iterations) {
  cg_problem_t problem = cg_create(size);
  cg_progress_t alone = cg_solve(&problem, iterations, compare_residual);
  cg_destroy(&problem);
  return alone.iterations == iterations && largest_difference <= 1;
}

int main(int argc, char **argv) {
  int threads;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  long size = DEFAULT_SIZE;
  bool compare = false;
  parse_options(argc, argv, &size, &compare);

  chpl_gpu_no_cpu_mode_warning = rank != 0;
  chpl_gpu_mpi_init(MPI_COMM_WORLD);
  chpl_gpu_init();
  if (rank == 0)
    printf("problem: %ld^3 points on %d rank(s) (%s, %s)\n", size, ranks, chpl_gpu_backend_name(),
           chpl_gpu_mem_strategy_name());
  slab_t slab = slab_create(size);
  cg_solve(&slab.cg, 1, NULL); /* keeps each kernel's loading out of the time */
  double start = MPI_Wtime();
  cg_progress_t last = cg_solve(&slab.cg, MAX_ITERATIONS, keep_residual);
  double seconds = MPI_Wtime() - start, error = slab_error(&slab);
  if (rank == 0)
    printf("error: %.3e (the largest, against the known solution)\n"
           "speed: %.2f GFLOP/s (%.3f s)\n",
           error, 1e-9 * cg_operations(&slab.cg, last.iterations) / seconds, seconds);
  cg_destroy(&slab.cg);
  bool differs = compare && rank == 0 && !matches_single_rank(size, last.iterations);
  chpl_gpu_mpi_finalize();
  chpl_gpu_finalize();

  if (!(last.residual <= CG_TOLERANCE) || error > CG_MAX_ERROR)
    finish(EXIT_FAILURE, "did not converge to the solution in %d iterations", last.iterations);
  if (differs)
    finish(EXIT_FAILURE, "the residuals differ from the single-rank solver's");
  finish(EXIT_SUCCESS, "converged at iteration %d%s", last.iterations,
         compare ? ", and matches the single-rank solver" : "");
}
