#include <chpl-gpu-device.h>

#include "tests/conformance/launches/steps.h"

static void step(int kind, uint64_t *to, const uint64_t *from, uint64_t value, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    to[i] = stepped(kind, to[i], from[n - 1 - i], value);
}

#define STEP_KERNEL(kind)                                                                          \
  CHPL_GPU_KERNEL void step_##kind(uint64_t *to, const uint64_t *from, uint64_t value,             \
                                   int64_t n) {                                                    \
    step(kind, to, from, value, n);                                                                \
  }
STEP_KERNEL(0)
STEP_KERNEL(1)
STEP_KERNEL(2)
STEP_KERNEL(3)
STEP_KERNEL(4)

CHPL_GPU_KERNEL void step_by_records(uint64_t *to, const uint64_t *from, const step_record_t *left,
                                     const step_record_t *right, int64_t n) {
  step(0, to, from, value_of_record(left) - value_of_record(right), n);
}

/* It writes its record, which therefore has to be in memory. */
CHPL_GPU_KERNEL void step_and_spoil(uint64_t *to, const uint64_t *from, step_record_t *record,
                                    int64_t n) {
  step(1, to, from, record->words[1], n);
  record->words[0] = 0;
}

CHPL_GPU_KERNEL void step_and_count(uint64_t *to, const uint64_t *from, const uint64_t *value,
                                    uint64_t *count, int64_t n) {
  step(2, to, from, *value, n);
  if (chpl_gpu_global_id() == 0)
    ++*count;
}

/* Both pointers may be to one variable. */
CHPL_GPU_KERNEL void write_then_read(const uint64_t *read, uint64_t *written, uint64_t *seen) {
  *written = 7;
  *seen = *read;
}

CHPL_GPU_KERNEL void print_or_halt(int number, int halting) {
  if (number == halting)
    CHPL_GPU_HALT("launch %d", number);
  if (number % 50 == 0)
    printf("%d\n", number);
}

CHPL_GPU_KERNEL void post(int *place, int number) {
  __atomic_store_n(place, number, __ATOMIC_RELEASE);
}

/* Adds to every byte of three variables, and counts its threads in a fourth. */
CHPL_GPU_KERNEL void add_to_bytes(uint8_t *a, uint8_t *b, uint8_t *c, const uint8_t *sizes,
                                  uint32_t *threads, int halts) {
  uint8_t *variables[] = {a, b, c};
  __atomic_fetch_add(threads, 1, __ATOMIC_RELAXED);
  if (chpl_gpu_global_id() != 0)
    return;
  for (int k = 0; k < 3; k++)
    for (int i = 0; i < sizes[k]; i++)
      variables[k][i] += (uint8_t)(k + 1);
  if (halts)
    CHPL_GPU_HALT("after the writes");
}
