/* The command line, timing in rounds, and the rows. */
#include "bench/harness.h"

#include <chpl-gpu.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WARM_UP_ROUNDS = 2, ROUNDS = 15, FEWEST_ROUNDS = 5, SECONDS_PER_ROW = 1 };
enum { EXIT_USAGE = 2, EXIT_SKIP = 77 };
enum { NAP_MICROSECONDS = 20000, MAX_NAPS = 100, MAX_SWITCHES = 8 };

typedef struct {
  const char *name, *peer_name, *unit;
  int decimals; /* of `ours` and `peer` */
  double ours, peer, ratio, spread, target;
  bool at_most;
} row_t;

static char **filters;
static int filter_count;
static const char *csv_path;
static FILE *csv;
static char *device_name;
static int rows_printed;
static clockid_t round_clock = CLOCK_MONOTONIC;

static void print_usage(FILE *to, const bench_switch_t *switches) {
  (void)fprintf(to,
                "Usage: %s [OPTION...] [FILTER...]\n"
                "Runs the rows whose names contain a FILTER, or all of them.\n\n"
                "  --csv FILE  also add the rows to the end of FILE\n",
                program_invocation_short_name);
  for (; switches->name; switches++)
    (void)fprintf(to, "  --%-9s %s\n", switches->name, switches->help);
}

void bench_read_options(int argc, char **argv, const bench_switch_t *switches) {
  struct option known[MAX_SWITCHES + 3] = {{"csv", required_argument, NULL, 'c'},
                                           {"help", no_argument, NULL, 'h'}};
  for (int i = 0; i < MAX_SWITCHES && switches[i].name; i++)
    known[2 + i] = (struct option){switches[i].name, no_argument, NULL, i};
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    if (option < MAX_SWITCHES) {
      *switches[option].given = true;
    } else if (option == 'c') {
      csv_path = optarg;
    } else {
      print_usage(option == 'h' ? stdout : stderr, switches);
      exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
  }
  filters = argv + optind;
  filter_count = argc - optind;
}

static void flush_csv(void) {
  if (fflush(csv) != 0 || ferror(csv))
    err(EXIT_FAILURE, "cannot write %s", csv_path);
}

static void open_csv(void) {
  csv = fopen(csv_path, "a");
  if (!csv)
    err(EXIT_FAILURE, "cannot open %s", csv_path);
  if (ftell(csv) <= 0)
    (void)fputs("device,job,against,unit,ours,peer,spread\n", csv);
  flush_csv();
}

void bench_skip(const char *reason) {
  printf("%s: skipped: %s\n", program_invocation_short_name, reason);
  exit(EXIT_SKIP);
}

void bench_start(int argc, char **argv, const char *backend) {
  static const bench_switch_t none[1];
  bench_read_options(argc, argv, none);
  bench_start_runtime(backend);
}

void bench_start_runtime(const char *backend) {
  /* These are part of what a row means, so the caller's environment must not change them. */
  if (setenv("CHPL_GPU", backend, 1) != 0 || setenv("CHPL_GPU_SYNC", "on", 1) != 0 ||
      setenv("CHPL_GPU_MEM_STRATEGY", "array_on_device", 1) != 0)
    err(EXIT_FAILURE, "cannot set the environment");

  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_init();
  chpl_gpu_status_t status = chpl_gpu_last_error();
  if (status == CHPL_GPU_ERR_INVALID)
    errx(EXIT_FAILURE, "%s", chpl_gpu_last_error_info()->message);
  if (status != CHPL_GPU_OK)
    bench_skip(chpl_gpu_last_error_info()->message);
  chpl_gpu_pop_error_handler();

  chpl_gpu_name(0, &device_name);
  if (csv_path)
    open_csv();
}

int bench_finish(void) {
  free(device_name);
  chpl_gpu_finalize();
  if (csv && fclose(csv) != 0)
    err(EXIT_FAILURE, "cannot write %s", csv_path);
  if (rows_printed == 0)
    bench_skip("no row matches the filter");
  return EXIT_SUCCESS;
}

bool bench_wants(const char *name) {
  for (int i = 0; i < filter_count; i++)
    if (strcasestr(name, filters[i]))
      return true;
  return filter_count == 0;
}

static void write_csv_text(const char *text) {
  (void)fputc('"', csv);
  for (; *text; text++) {
    if (*text == '"')
      (void)fputc('"', csv);
    (void)fputc(*text, csv);
  }
  (void)fputs("\",", csv);
}

static void print_row(const row_t *row) {
  const char *bound = row->at_most ? "<=" : ">=";
  bool met = row->at_most ? row->ratio <= row->target : row->ratio >= row->target;
  const char *verdict = met ? "met" : "missed";

  if (rows_printed++ == 0)
    printf("%s on %s\n%-36s %9s %9s %-7s %7s %6s %7s %-7s %s\n", program_invocation_short_name,
           device_name, "job", "ours", "peer", "unit", "ratio", "spread", "target", "verdict",
           "against");
  printf("%-36s %9.*f %9.*f %-7s %7.3f %6.3f %s %4.2f %-7s %s\n", row->name, row->decimals,
         row->ours, row->decimals, row->peer, row->unit, row->ratio, row->spread, bound,
         row->target, verdict, row->peer_name);
  (void)fflush(stdout);

  if (csv) {
    write_csv_text(device_name);
    write_csv_text(row->name);
    write_csv_text(row->peer_name);
    (void)fprintf(csv, "%s,%g,%g,%g\n", row->unit, row->ours, row->peer,
                  row->ratio ? row->spread / row->ratio : 0);
    flush_csv();
  }
}

void bench_count_cpu_time(void) {
  round_clock = CLOCK_PROCESS_CPUTIME_ID;
}

double bench_seconds(void) {
  struct timespec now;
  clock_gettime(round_clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_round(const bench_job_t *job, const bench_side_t *side) {
  side->prepare(side->state);
  double start = bench_seconds();
  side->run(side->state);
  double seconds = bench_seconds() - start;
  if (!side->verify(side->state))
    errx(EXIT_FAILURE, "%s: wrong result from %s", job->name,
         side == &job->ours ? "chpl-gpu" : side->name);
  return seconds;
}

static int compare_reals(const void *left, const void *right) {
  double a = *(const double *)left;
  double b = *(const double *)right;
  return (a > b) - (a < b);
}

static double quartile(double *values, size_t count, size_t which) {
  qsort(values, count, sizeof values[0], compare_reals);
  return values[which * count / 4];
}

static double ratio_of(const bench_job_t *job, double our_seconds, double peer_seconds) {
  return job->measure == BENCH_TIME ? our_seconds / peer_seconds : peer_seconds / our_seconds;
}

static double figure_of(const bench_job_t *job, double seconds) {
  bool is_rate = job->measure == BENCH_BYTES || job->measure == BENCH_FLOPS;
  return is_rate ? 1e-9 * job->work / seconds : 1e6 * seconds / job->work;
}

double bench_compare(const bench_job_t *job) {
  static const char *const units[] = {[BENCH_TIME] = "us",
                                      [BENCH_SPEEDUP] = "us",
                                      [BENCH_BYTES] = "GB/s",
                                      [BENCH_FLOPS] = "GFLOP/s"};
  if (!bench_wants(job->name))
    return 0;
  double deadline = bench_seconds() + SECONDS_PER_ROW;
  for (int round = 0; round < WARM_UP_ROUNDS && bench_seconds() < deadline; round++) {
    time_round(job, &job->ours);
    time_round(job, &job->peer);
  }

  double ours[ROUNDS];
  double peer[ROUNDS];
  double ratios[ROUNDS];
  size_t count = 0;
  deadline = bench_seconds() + SECONDS_PER_ROW;
  do { /* an odd number of rounds has a median */
    ours[count] = time_round(job, &job->ours);
    peer[count] = time_round(job, &job->peer);
    ratios[count] = ratio_of(job, ours[count], peer[count]);
    count++;
  } while (count < FEWEST_ROUNDS || count % 2 == 0 ||
           (count < ROUNDS && bench_seconds() < deadline));

  double our_median = quartile(ours, count, 2);
  double peer_median = quartile(peer, count, 2);
  print_row(&(row_t){.name = job->name,
                     .peer_name = job->peer.name,
                     .unit = units[job->measure],
                     .decimals = 3,
                     .ours = figure_of(job, our_median),
                     .peer = figure_of(job, peer_median),
                     .ratio = ratio_of(job, our_median, peer_median),
                     .spread = quartile(ratios, count, 3) - quartile(ratios, count, 1),
                     .target = job->target,
                     .at_most = job->measure == BENCH_TIME});
  return ratio_of(job, our_median, peer_median);
}

void bench_count(const char *name, uint64_t count, const char *control_name, uint64_t control) {
  if (!bench_wants(name))
    return;
  if (control == 0)
    errx(EXIT_FAILURE, "%s: the counter saw nothing in %s, so it proves nothing", name,
         control_name);
  print_row(&(row_t){.name = name,
                     .peer_name = control_name,
                     .unit = "calls",
                     .ours = (double)count,
                     .peer = (double)control,
                     .ratio = (double)count / (double)control,
                     .target = 0,
                     .at_most = true});
}

void bench_wait_until_threads_sleep(void) {
  for (int nap = 0; nap < MAX_NAPS; nap++) {
    clock_t before = clock();
    usleep(NAP_MICROSECONDS);
    if (1e6 * (double)(clock() - before) / CLOCKS_PER_SEC < 0.05 * NAP_MICROSECONDS)
      return;
  }
  errx(EXIT_FAILURE, "idle threads keep spinning; unset OMP_WAIT_POLICY and GOMP_SPINCOUNT");
}

void bench_amounts(const char *name, const char *unit, double ours, const char *peer_name,
                   double peer, double target) {
  print_row(&(row_t){.name = name,
                     .peer_name = peer_name,
                     .unit = unit,
                     .ours = ours,
                     .peer = peer,
                     .ratio = ours / peer,
                     .target = target,
                     .at_most = true});
}

/* Marsaglia's xorshift, which never gives 0. */
uint64_t bench_random(void) {
  static uint64_t state = 0x9e3779b97f4a7c15;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

double bench_random_real(void) {
  return 1 + 0x1p-52 * (double)(bench_random() >> 12);
}

void *bench_alloc(size_t bytes) {
  void *block = malloc(bytes);
  if (!block)
    errx(EXIT_FAILURE, "no memory for %zu bytes", bytes);
  return block;
}
