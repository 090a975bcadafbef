/* The memory that the pool holds over a random trace, against the most that was in use. */
#include <err.h>
#include <stdlib.h>

#include "bench/memory/sizes.h"
#include "chpl-gpu.h"

enum { STEPS = 200000, MIB = 1 << 20 };

typedef struct {
  void *block;
  size_t size;
} slot_t;

/* Each step frees the block in a random slot, or fills the slot if it is empty. */
static void run_trace(const char *name, size_t slot_count) {
  if (!bench_wants(name))
    return;
  slot_t *slots = bench_alloc(slot_count * sizeof *slots);
  for (size_t i = 0; i < slot_count; i++)
    slots[i] = (slot_t){0};
  uint64_t in_use = 0, peak = 0, most_held = 0;
  for (int step = 0; step < STEPS; step++) {
    slot_t *slot = &slots[bench_random() % slot_count];
    chpl_gpu_mem_free(slot->block, 0, 0);
    in_use -= slot->size;
    slot->size = slot->block ? 0 : random_size(256, LARGEST_BLOCK);
    slot->block = chpl_gpu_mem_array_alloc(slot->size, 0, 0, 0);
    in_use += slot->size;
    uint64_t held = chpl_gpu_mem_stat(0, CHPL_GPU_MEM_RESERVED);
    peak = in_use > peak ? in_use : peak;
    most_held = held > most_held ? held : most_held;
    if (held < in_use || chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE) != in_use)
      errx(EXIT_FAILURE, "%s: the statistics do not add up", name);
  }
  for (size_t i = 0; i < slot_count; i++)
    chpl_gpu_mem_free(slots[i].block, 0, 0);
  free(slots);
  chpl_gpu_mem_trim();
  bench_amounts(name, "MiB", (double)most_held / MIB, "the peak in use", (double)peak / MIB, 1.25);
}

int main(int argc, char **argv) {
  const char *backend = getenv("CHPL_GPU");
  bench_start(argc, argv, backend ? backend : "auto");
  run_trace("memory held, 50 blocks", 100);
  run_trace("memory held, 200 blocks", 400);
  run_trace("memory held, 600 blocks", 1200);
  return bench_finish();
}
