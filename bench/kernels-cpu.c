/* The CPU back end's triad against an OpenMP loop. */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "bench/triad.h"

enum { PASSES = 4, CHUNK = 4096, HUGE_PAGE = 2 << 20 };

typedef struct {
  triad_t *triad;
  double *a, *b, *c;
} peer_t;

/* 256-bit vectors and fused multiply-add are all of x86-64-v3 that this loop can use. */
#ifdef __x86_64__
__attribute__((target_clones("fma", "default")))
#endif
static void
triad_chunk(double *restrict a, const double *restrict b, const double *restrict c, double scale) {
#pragma omp simd
  for (int i = 0; i < CHUNK; i++)
    a[i] = b[i] + scale * c[i];
}

static void run(void *state) {
  const peer_t *peer = state;
#pragma omp parallel
  for (int pass = 0; pass < peer->triad->passes; pass++) {
#pragma omp for schedule(static)
    for (int64_t i = 0; i < TRIAD_LENGTH; i += CHUNK)
      triad_chunk(peer->a + i, peer->b + i, peer->c + i, peer->triad->scale);
  }
}

static void prepare(void *state) {
  const peer_t *peer = state;
  bench_wait_until_threads_sleep();
  peer->triad->scale = bench_random_real();
#pragma omp parallel for schedule(static)
  for (int64_t i = 0; i < TRIAD_LENGTH; i++)
    peer->a[i] = NAN;
}

static bool verify(void *state) {
  const peer_t *peer = state;
  bench_wait_until_threads_sleep();
  return triad_is_right(peer->triad, peer->a);
}

/* On huge pages where the system gives them, each first touched by the thread that will use it. */
static double *new_array(const double *contents) {
  double *array = aligned_alloc(HUGE_PAGE, TRIAD_ARRAY_BYTES);
  if (!array)
    errx(EXIT_FAILURE, "no memory for the peer's arrays");
  (void)madvise(array, TRIAD_ARRAY_BYTES, MADV_HUGEPAGE);
#pragma omp parallel for schedule(static)
  for (int64_t i = 0; i < TRIAD_LENGTH; i++)
    array[i] = contents[i];
  return array;
}

static void compare_triads(const char *name) {
  if (!bench_wants(name))
    return;
  triad_t triad = triad_create(PASSES);
  peer_t peer = {&triad, new_array(triad.host_b), new_array(triad.host_b), new_array(triad.host_c)};

  bench_job_t job = triad_job(&triad, name, 0.9);
  job.peer = (bench_side_t){"an OpenMP loop", prepare, run, verify, &peer};
  bench_compare(&job);

  free(peer.a);
  free(peer.b);
  free(peer.c);
  triad_destroy(&triad);
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "cpu");
  compare_triads("triad cpu");
  return bench_finish();
}
