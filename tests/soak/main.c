/* soak [--leak] [SECONDS [SEED]]: the order of rounds and quiet points. With --leak it loses some
 * of everything in each round, to show that the gauges see it. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/soak/soak.h"

enum { DEFAULT_SECONDS = 2, MOST_SECONDS = 1000000, PATIENCE_SECONDS = 300 };

/* Other threads are still at work, so no exit handler may run. */
void give_up(const char *file, int line, const char *why) {
  fflush(stdout);
  fprintf(stderr, "%s:%d: soak failed: %s\n", file, line, why);
  _exit(EXIT_FAILURE);
}

static void refuse_error(const chpl_gpu_error_t *error, void *user) {
  (void)user;
  give_up(error->file ? error->file : "unknown", error->line, error->message);
}

static uint32_t number(const char *text, uint32_t most) {
  char *end;
  unsigned long long value = strtoull(text, &end, 10);
  if (end == text || *end || value > most)
    errx(2, "'%s' is no number from 0 to %u\nusage: soak [--leak] [SECONDS [SEED]]", text, most);
  return (uint32_t)value;
}

static void start_runtime(void) {
  char limit[32];
  snprintf(limit, sizeof limit, "%d", MEMORY_LIMIT);
  setenv("CHPL_GPU_MEM_LIMIT", limit, 1);
  /* Managed memory upsets some shared machines, so it is used only on request. */
  chpl_gpu_set_option("CHPL_GPU_UNIFIED_BACKING", "mapped");
  chpl_gpu_set_hooks(&(chpl_gpu_hooks_t){.size = sizeof(chpl_gpu_hooks_t),
                                         .task_slot = task_slot,
                                         .privatized_object = privatized_object});
  chpl_gpu_set_error_handler(refuse_error, NULL);
  chpl_gpu_init();
  find_kinds_of_memory();
}

int main(int argc, char **argv) {
  bool leaks = argc > 1 && strcmp(argv[1], "--leak") == 0;
  char **numbers = argv + 1 + leaks;
  uint32_t seconds = numbers[0] ? number(numbers[0], MOST_SECONDS) : DEFAULT_SECONDS;
  uint32_t seed = numbers[0] && numbers[1] ? number(numbers[1], UINT32_MAX) : 1;
  prepare_gauges();
  start_runtime();
  printf("soak: %s, %d device(s), %s, seed %u\n", chpl_gpu_backend_name(), chpl_gpu_num_devices,
         chpl_gpu_mem_strategy_name(), seed);
  fflush(stdout);
  start_workers(seed);

  /* Short lives of the runtime come before and after one long life. */
  enum { ALL_ROUNDS = SERIES_COUNT * ROUNDS, LONG_LIFE = 3 * ROUNDS_PER_WINDOW };
  double started = now();
  uint64_t steps = 0;
  for (int round = 0; round < ALL_ROUNDS; round++) {
    alarm(seconds / ALL_ROUNDS + PATIENCE_SECONDS); /* ends a hang */
    if (round == 0 || round == LONG_LIFE)
      warm_up();
    steps = work_for((double)seconds / ALL_ROUNDS);
    if (round % (2 * ROUNDS_PER_WINDOW) == 0)
      run_out_of_memory();
    if (leaks)
      leak_some_of_everything();
    bool restarts = round < LONG_LIFE || round >= LONG_LIFE + ROUNDS;
    if (restarts) {
      chpl_gpu_finalize();
      chpl_gpu_init();
    }
    read_gauges(restarts ? ACROSS_FINALIZES : BETWEEN_FINALIZES);
  }
  stop_workers();
  chpl_gpu_finalize();
  bool flat = report_gauges();
  printf("%" PRIu64 " steps in %.0f s, all results right; %s\n", steps, now() - started,
         flat ? "nothing grows" : "SOMETHING GROWS");
  return flat ? EXIT_SUCCESS : EXIT_FAILURE;
}
