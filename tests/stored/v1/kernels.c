/* The source of the objects beside it. Neither it nor they may change: see docs/container.md. */
#include <chpl-gpu-device.h>
#include <math.h>

#include "types.h"

int32_t chpl_nodeID;
int chpl_haltFlag;
void **chpl_privateObjects;
int64_t tally = 40;

CHPL_GPU_KERNEL void number_cells(int64_t *cells, int64_t width, int64_t height, int64_t depth) {
  int64_t x = chpl_gpu_global_id(), y = chpl_gpu_global_id_y(), z = chpl_gpu_global_id_z();
  if (x < width && y < height && z < depth)
    cells[(z * height + y) * width + x] = 10000 * z + 100 * y + x;
}

CHPL_GPU_KERNEL void take_arguments(char small, padded_t value, float real, const padded_t *copy,
                                    double *out) {
  out[0] = small;
  out[1] = value.tag + value.weight + value.cells[2];
  /* NOLINTNEXTLINE(performance-type-promotion-in-math-fn) */
  out[2] = sqrt(real) + exp2(value.weight - 0.5);
  out[3] = copy->cells[1];
}

/* Through static shared memory, and then the dynamic. */
CHPL_GPU_KERNEL void reverse_and_rotate(int64_t *cells) {
  static CHPL_GPU_SHARED int64_t tile[TILE];
  int64_t *second = chpl_gpu_dynamic_shared();
  uint32_t me = chpl_gpu_getThreadIdxX();
  tile[me] = chpl_gpu_global_id();
  chpl_gpu_force_sync();
  second[me] = tile[TILE - 1 - me];
  chpl_gpu_force_sync();
  cells[chpl_gpu_global_id()] = second[(me + 1) % TILE];
}

CHPL_GPU_KERNEL void exchange_in_warps(int64_t *cells) {
  int64_t i = chpl_gpu_global_id();
  cells[3 * i] = chpl_gpu_shuffle_xor(i << 33, 1);
  cells[3 * i + 1] = chpl_gpu_shuffle((int32_t)i, chpl_gpu_warp_size() - 1);
  cells[3 * i + 2] = (int64_t)chpl_gpu_ballot(chpl_gpu_lane_id() % 4 == 0);
}

CHPL_GPU_KERNEL void add_up(totals_t *totals, int64_t *block_sums) {
  int64_t i = chpl_gpu_global_id();
  chpl_gpu_atomic_add_int(&totals->count, 1);
  chpl_gpu_atomic_or_uint(&totals->bits, 1U << (i % 20));
  chpl_gpu_atomic_max_longlong(&totals->highest, i);
  chpl_gpu_atomic_add_double(&totals->sum, 0.5);
  chpl_gpu_dev_sum_breduce_int64_t(i, block_sums);
}

/* It stays a call, so it reaches the launch's state in the other way. */
__attribute__((noinline)) static int64_t read_object(int64_t pid) {
  return ((const int64_t *)chpl_privateObjects[pid])[1];
}

CHPL_GPU_KERNEL void read_state(int64_t *out, int64_t pid, int32_t ln, int32_t fn) {
  out[0] = ++tally;
  out[1] = chpl_nodeID;
  out[2] = read_object(pid);
  out[3] = ln;
  out[4] = fn;
}

CHPL_GPU_KERNEL void print(int64_t number) {
  printf("%s %ld %5.2f %c\n", "stored", number, 2.5, 'x');
  chpl_gpu_write("as is: %d\n");
}

CHPL_GPU_KERNEL void halt_by_flag(void) {
  chpl_haltFlag = 1;
}

CHPL_GPU_KERNEL void halt_at_site(int32_t ln, int32_t fn) {
  chpl_gpu_halt(ln + 1, fn);
}

CHPL_GPU_KERNEL void halt_with_text(int64_t thread) {
  if (chpl_gpu_global_id() == thread)
#line 1000
    CHPL_GPU_HALT_CODE(HALT_CODE, "thread %ld met %s at %.1f", thread, "a wall", 1.5);
}
