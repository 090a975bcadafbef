/* Counts the allocations and look-ups that launches make once the runtime is warm. */
#include <err.h>
#include <stdlib.h>

#include "bench/intercept.h"
#include "bench/launches.h"

enum { COUNTED_RUNS = 2 };

static const struct {
  const char *name;
  void (*run)(void *);
} launch_kinds[] = {{"plain", launch_plain},
                    {"offloaded", launch_offloaded},
                    {"host-registered", launch_host_registered},
                    {"ready-made", launch_ready_made},
                    {"queued", launch_queued}};

static const char *const row_names[CALL_KINDS] = {
    [CALL_MALLOC] = "steady-state mallocs",
    [CALL_DRIVER_ALLOCATION] = "steady-state driver allocations",
    [CALL_DRIVER_LOOK_UP] = "steady-state driver look-ups"};

static void count_run(const bench_side_t *side, uint64_t totals[CALL_KINDS]) {
  side->prepare(side->state);
  intercept_start();
  side->run(side->state);
  intercept_stop(totals);
  if (!side->verify(side->state))
    errx(EXIT_FAILURE, "wrong result from %s launches", side->name);
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");

  /* The control: setting the device up and loading the kernels takes every kind of call. */
  uint64_t cold[CALL_KINDS] = {0};
  intercept_start();
  launches_t *launches = launches_create();
  intercept_stop(cold);
  cold[CALL_MALLOC] = 0; /* one of those was the benchmark's own */

  uint64_t warm[CALL_KINDS] = {0};
  for (size_t i = 0; i < sizeof launch_kinds / sizeof launch_kinds[0]; i++) {
    bench_side_t side = launches_side(launches, launch_kinds[i].name, launch_kinds[i].run);
    count_run(&side, cold);
    uint64_t own[CALL_KINDS] = {0};
    for (int run = 0; run < COUNTED_RUNS; run++)
      count_run(&side, own);
    for (int kind = 0; kind < CALL_KINDS; kind++) {
      warm[kind] += own[kind];
      if (own[kind] > 0 && bench_wants(row_names[kind]))
        warnx("%s: %ju in %d %s launches", row_names[kind], (uintmax_t)own[kind],
              COUNTED_RUNS * LAUNCHES_PER_RUN, side.name);
    }
  }

  for (int kind = 0; kind < CALL_KINDS; kind++)
    bench_count(row_names[kind], warm[kind], "set-up and first launches", cold[kind]);
  launches_destroy(launches);
  return bench_finish();
}
