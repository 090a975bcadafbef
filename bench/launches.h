/* Runs of small launches through the runtime, for the benchmarks that time and count them. */
#ifndef BENCH_LAUNCHES_H
#define BENCH_LAUNCHES_H

#include "bench/fold.h"
#include "bench/harness.h"

enum { LAUNCHES_PER_RUN = 2000 };

/* One launch's input: `value` is the sum of the records' words. */
typedef struct {
  fold_record_t left, right;
  uint64_t value;
} launch_input_t;

typedef struct {
  int32_t file;
  uint64_t *cells; /* device memory */
  uint64_t expected[FOLD_THREADS];
  int stale_totals; /* launches after which the host-registered variable was wrong */
  launch_input_t inputs[LAUNCHES_PER_RUN];
} launches_t;

/* bench/fold.cu, as nvcc's fatbin. */
extern const char fold_fatbin[];

/* Also registers the fatbin. */
launches_t *launches_create(void);
void launches_destroy(launches_t *launches);

/* `run` gets the launches_t, and must fold every input into `cells`, in order. */
bench_side_t launches_side(launches_t *launches, const char *name, void (*run)(void *));

/* Each waits for every launch, but for the last, which waits once. */
void launch_plain(void *state);
void launch_offloaded(void *state);
void launch_host_registered(void *state);
void launch_ready_made(void *state);
void launch_queued(void *state);

/* Ends the program unless `run` reports a halt, so that no figure comes from ignoring them. */
void launches_expect_halt(launches_t *launches, const char *name, void (*run)(void *));

#endif
