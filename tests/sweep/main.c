/* sweep calls|allocations [N]: fails each driver call, which needs a driver double, or each of the
 * runtime's allocations, in a process of its own. With N, only that one, in this process. */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sweep/sweep.h"

enum { SECONDS_PER_RUN = 60, FEWEST_RUNS = 50, MOST_REPORTS = 10, EXIT_SKIP = 77 };

static int run_once(bool calls, long number) {
  char text[32];
  snprintf(text, sizeof text, "%ld", number);
  if (calls)
    setenv("GPU_DOUBLE_FAIL_CALL", text, 1);
  else
    fail_allocation(number);
  alarm(SECONDS_PER_RUN);
  run_workload();
  return EXIT_SUCCESS;
}

static int run_in_child(bool calls, long number, char *output, size_t size) {
  int log = memfd_create("log", 0), status = 0;
  fflush(stdout);
  pid_t child = log < 0 ? -1 : fork();
  if (child == 0) {
    dup2(log, STDERR_FILENO);
    exit(run_once(calls, number));
  }
  ssize_t length = -1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || (length = pread(log, output, size - 1, 0)) < 0)
    err(EXIT_FAILURE, "cannot run a child");
  output[length] = '\0';
  close(log);
  return status;
}

int main(int argc, char **argv) {
#ifdef __SANITIZE_THREAD__
  puts("SKIP: the sweep has one task, so ThreadSanitizer would only slow it");
  return EXIT_SKIP;
#endif
  if (argc < 2)
    errx(EXIT_FAILURE, "usage: sweep calls|allocations [N]");
  bool calls = strcmp(argv[1], "calls") == 0;
  setenv("CHPL_RT_NUM_GPUS_PER_LOCALE", "2", 1);
  setenv("GPU_DOUBLE_DEVICES", "2", 1);
  setenv("GPU_DOUBLE_LEAK_CHECK", "1", 1);
  if (argc > 2)
    return run_once(calls, strtol(argv[2], NULL, 10));

  static char output[1 << 14];
  long runs = 0, failed = 0;
  /* The last run has nothing left to fail. */
  do {
    int status = run_in_child(calls, ++runs, output, sizeof output);
    if (status != 0 && ++failed <= MOST_REPORTS)
      printf("FAIL: number %ld, with wait status %#x:\n%s\n", runs, status, output);
  } while (strstr(output, FAILURE_MARK));
  printf("%ld of %ld runs went wrong\n", failed, runs);
  if (runs < FEWEST_RUNS)
    errx(EXIT_FAILURE, "so few runs mean that the failures were not planted");
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
