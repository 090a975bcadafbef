/* Kernels for the tests of launches, arguments, copies and streams. */
#include "tests/conformance/kernels/pause.h"
#include "tests/conformance/kernels/types.h"

CHPL_GPU_KERNEL void add_to_each(int *cells, int by, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += by;
}

CHPL_GPU_KERNEL void copy_bytes(uint8_t *dst, const uint8_t *src, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    dst[i] = src[i];
}

CHPL_GPU_KERNEL void count_threads(int *count) {
  chpl_gpu_atomic_add_int(count, 1);
}

CHPL_GPU_KERNEL void count_threads_from(int *count, int64_t first) {
  if (chpl_gpu_global_id() >= first)
    chpl_gpu_atomic_add_int(count, 1);
}

CHPL_GPU_KERNEL void count_stale_samples(const uint8_t *bytes, int64_t step, int fresh,
                                         int *stale) {
  if (bytes[(chpl_gpu_global_id() + 1) * step - 1] != fresh)
    chpl_gpu_atomic_add_int(stale, 1);
}

/* ---- Indices ---- */

static void record(indices_t *records) {
  indices_t mine = {{chpl_gpu_getThreadIdxX(), chpl_gpu_getThreadIdxY(), chpl_gpu_getThreadIdxZ()},
                    {chpl_gpu_getBlockIdxX(), chpl_gpu_getBlockIdxY(), chpl_gpu_getBlockIdxZ()},
                    {chpl_gpu_getBlockDimX(), chpl_gpu_getBlockDimY(), chpl_gpu_getBlockDimZ()},
                    {chpl_gpu_getGridDimX(), chpl_gpu_getGridDimY(), chpl_gpu_getGridDimZ()},
                    {chpl_gpu_global_id(), chpl_gpu_global_id_y(), chpl_gpu_global_id_z()}};
  int64_t index = 0;
  for (int axis = 2; axis >= 0; axis--)
    index = index * mine.block_dim[axis] * mine.grid_dim[axis] + mine.global_id[axis];
  records[index] = mine;
}

CHPL_GPU_KERNEL void record_indices(indices_t *records) {
  record(records);
}

CHPL_GPU_KERNEL void record_indices_after_barrier(indices_t *records) {
  chpl_gpu_force_sync();
  record(records);
}

CHPL_GPU_KERNEL void visit_cells(int *cells, int64_t nx, int64_t ny, int64_t nz) {
  int64_t x = chpl_gpu_global_id();
  int64_t y = chpl_gpu_global_id_y();
  int64_t z = chpl_gpu_global_id_z();
  if (x < nx && y < ny && z < nz)
    cells[(z * ny + y) * nx + x]++;
}

/* ---- Arguments ---- */

CHPL_GPU_KERNEL void record_site(int64_t *site, int32_t ln, int32_t fn) {
  chpl_assert_on_gpu(ln, fn);
  site[0] = ln;
  site[1] = fn;
}

CHPL_GPU_KERNEL void record_wide_site(int64_t *site, int64_t ln, int32_t fn) {
  site[0] = ln;
  site[1] = fn;
}

CHPL_GPU_KERNEL void record_mixed(int8_t tiny, double real, int16_t small, padded_t padded,
                                  float single, bool flag, int64_t large, mixed_t *out) {
  *out = (mixed_t){tiny, real, small, padded, single, flag, large};
}

CHPL_GPU_KERNEL void unpack_bulky(bulky_t bulky, uint8_t *out) {
  for (size_t i = chpl_gpu_getThreadIdxX(); i < sizeof bulky; i += chpl_gpu_getBlockDimX())
    out[i] = bulky.bytes[i];
}

CHPL_GPU_KERNEL void record_addresses(void *first, void *second, void *third, uintptr_t *out) {
  out[0] = (uintptr_t)first;
  out[1] = (uintptr_t)second;
  out[2] = (uintptr_t)third;
}

CHPL_GPU_KERNEL void add_and_spoil(int *total, int *amount) {
  *total += *amount;
  *amount = -1000;
}

CHPL_GPU_KERNEL void take_tickets(int *next, int *highest) {
  chpl_gpu_atomic_max_int(highest, chpl_gpu_atomic_add_int(next, 1));
}

static void stir(uint8_t *bytes, int length, int with) {
  for (int i = 0; i < length; i++)
    bytes[i] = (uint8_t)(bytes[i] * 3 + with);
}

CHPL_GPU_KERNEL void stir_three(uint8_t *a, int a_length, uint8_t *b, int b_length, uint8_t *c,
                                int c_length) {
  stir(a, a_length, 0);
  stir(b, b_length, 1);
  stir(c, c_length, 2);
}

/* ---- Kernels that take their time ---- */

CHPL_GPU_KERNEL void store_later(volatile int *target, int value, int64_t ticks) {
  await(NULL, ticks);
  *target = value;
}

CHPL_GPU_KERNEL void await_flag(const int *flag, int *seen, int64_t ticks) {
  *seen = await(flag, ticks);
}

CHPL_GPU_KERNEL void shake_hands(int *mine, const int *others, int *seen, int64_t ticks) {
  raise_flag(mine);
  *seen = await(others, ticks);
}

CHPL_GPU_KERNEL void set_byte_after_host(uint8_t *bytes, int *flags, int64_t ticks) {
  raise_flag(&flags[0]);
  if (await(&flags[1], ticks))
    bytes[0] = 11;
}
