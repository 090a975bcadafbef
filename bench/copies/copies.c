/* Copies, each waited for, against the driver's own calls on the same memory. */
#include <chpl-gpu.h>
#include <stdlib.h>
#include <string.h>

#include "bench/driver.h"
#include "bench/harness.h"

enum { KIB = 1 << 10, MIB = 1 << 20, LARGEST = 256 * MIB };

typedef enum { PAGEABLE, PINNED, DEVICE, KINDS } kind_t;

typedef struct {
  const char *name;
  kind_t to, from;
  size_t width, rows, dst_pitch, src_pitch; /* a plain copy is one row, with no pitch */
  int repeats;
  bench_measure_t measure;
  double target;
} copy_t;

#define PLAIN(bytes) (size_t)(bytes), 1, 0, 0
#define ROWS 64, 4096, 256, 256
static const copy_t copies[] = {
    {"256 MiB pageable, to device", DEVICE, PAGEABLE, PLAIN(LARGEST), 1, BENCH_BYTES, 3},
    {"256 MiB pageable, to host", PAGEABLE, DEVICE, PLAIN(LARGEST), 1, BENCH_BYTES, 2},
    {"8 MiB pageable, to device", DEVICE, PAGEABLE, PLAIN(8 * MIB), 1, BENCH_TIME, 1.05},
    {"8 MiB pageable, to host", PAGEABLE, DEVICE, PLAIN(8 * MIB), 1, BENCH_TIME, 1.05},
    {"1 MiB pageable, to device", DEVICE, PAGEABLE, PLAIN(MIB), 10, BENCH_TIME, 1.05},
    {"1 MiB pageable, to host", PAGEABLE, DEVICE, PLAIN(MIB), 10, BENCH_TIME, 1.05},
    {"256 KiB pageable, to device", DEVICE, PAGEABLE, PLAIN(256 * KIB), 50, BENCH_TIME, 1.05},
    {"256 KiB pageable, to host", PAGEABLE, DEVICE, PLAIN(256 * KIB), 50, BENCH_TIME, 1.05},
    {"64 KiB pageable, to device", DEVICE, PAGEABLE, PLAIN(64 * KIB), 100, BENCH_TIME, 1.05},
    {"64 KiB pageable, to host", PAGEABLE, DEVICE, PLAIN(64 * KIB), 100, BENCH_TIME, 1.05},
    {"256 MiB pinned, to device", DEVICE, PINNED, PLAIN(LARGEST), 1, BENCH_TIME, 1.05},
    {"256 MiB pinned, to host", PINNED, DEVICE, PLAIN(LARGEST), 1, BENCH_TIME, 1.05},
    {"64 KiB pinned, to device", DEVICE, PINNED, PLAIN(64 * KIB), 200, BENCH_TIME, 1.05},
    {"64 KiB pinned, to host", PINNED, DEVICE, PLAIN(64 * KIB), 200, BENCH_TIME, 1.05},
    {"8-byte read, pageable", PAGEABLE, DEVICE, PLAIN(8), 500, BENCH_TIME, 1.05},
    {"8-byte read, pinned", PINNED, DEVICE, PLAIN(8), 500, BENCH_TIME, 1.05},
    {"4096 rows, pageable to device", DEVICE, PAGEABLE, ROWS, 50, BENCH_TIME, 1.2},
    {"4096 rows, device to pageable", PAGEABLE, DEVICE, ROWS, 50, BENCH_TIME, 1.2},
    {"4096 rows, pinned to device", DEVICE, PINNED, ROWS, 50, BENCH_TIME, 1.2},
    {"4096 rows, device to pinned", PINNED, DEVICE, ROWS, 50, BENCH_TIME, 1.2},
    {"4096 rows, device to device", DEVICE, DEVICE, ROWS, 200, BENCH_TIME, 1.2},
    /* The face of a cube of 256^3 doubles across its fastest dimension. */
    {"halo face, pageable to device", DEVICE, PAGEABLE, 8, 65536, 2048, 8, 10, BENCH_TIME, 1.2},
    {"halo face, device to pageable", PAGEABLE, DEVICE, 8, 65536, 8, 2048, 10, BENCH_TIME, 1.2},
    {"halo face, device to device", DEVICE, DEVICE, 8, 65536, 8, 2048, 50, BENCH_TIME, 1.2},
};

static char *sources[KINDS], *targets[KINDS];
static char *noise, *seen; /* pinned, so that checks leave the pageable paths alone */
static const char *expected;

static size_t extent(const copy_t *copy, size_t pitch) {
  return (copy->rows - 1) * pitch + copy->width;
}

/* The host writes and reads its own memory with one thread, as a program would. */
static void put(kind_t kind, char *dst, const char *src, size_t size) {
  if (kind == DEVICE)
    chpl_gpu_copy(dst, src, size, 0, 0);
  else
    memcpy(dst, src, size);
}

static void prepare(void *state) {
  const copy_t *copy = state;
  expected = noise + bench_random() % MIB;
  put(copy->from, sources[copy->from], expected, extent(copy, copy->src_pitch));
  chpl_gpu_memset(targets[copy->to], 0, extent(copy, copy->dst_pitch));
}

static bool verify(void *state) {
  const copy_t *copy = state;
  const char *result = targets[copy->to];
  if (copy->to == DEVICE) {
    chpl_gpu_copy(seen, result, extent(copy, copy->dst_pitch), 0, 0);
    result = seen;
  }
  for (size_t row = 0; row < copy->rows; row++)
    if (memcmp(result + row * copy->dst_pitch, expected + row * copy->src_pitch, copy->width) != 0)
      return false;
  return true;
}

static void run_ours(void *state) {
  copy_t copy = *(const copy_t *)state;
  char *dst = targets[copy.to];
  char *src = sources[copy.from];
  for (int i = 0; i < copy.repeats; i++)
    if (copy.rows == 1)
      chpl_gpu_copy(dst, src, copy.width, 0, 0);
    else
      chpl_gpu_comm_put_strd(0, dst, &copy.dst_pitch, 0, 0, src, &copy.src_pitch,
                             (size_t[]){copy.width, copy.rows}, 1, 1, 0, 0, 0);
}

static CUmemorytype type_of(kind_t kind) {
  return kind == DEVICE ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
}

static CUresult queue_on_driver(const copy_t *copy) {
  char *dst = targets[copy->to];
  char *src = sources[copy->from];
  if (copy->rows > 1)
    return driver.cuMemcpy2DAsync(&(CUDA_MEMCPY2D){.srcMemoryType = type_of(copy->from),
                                                   .srcHost = src,
                                                   .srcDevice = (uintptr_t)src,
                                                   .srcPitch = copy->src_pitch,
                                                   .dstMemoryType = type_of(copy->to),
                                                   .dstHost = dst,
                                                   .dstDevice = (uintptr_t)dst,
                                                   .dstPitch = copy->dst_pitch,
                                                   .WidthInBytes = copy->width,
                                                   .Height = copy->rows},
                                  driver.stream);
  if (copy->to == DEVICE)
    return driver.cuMemcpyHtoDAsync((uintptr_t)dst, src, copy->width, driver.stream);
  return driver.cuMemcpyDtoHAsync(dst, (uintptr_t)src, copy->width, driver.stream);
}

static void run_driver(void *state) {
  const copy_t *copy = state;
  for (int i = 0; i < copy->repeats; i++) {
    CUresult queued = queue_on_driver(copy);
    if (queued != CUDA_SUCCESS)
      driver_fail(copy->name, queued);
    CU(cuStreamSynchronize, driver.stream);
  }
}

static void compare(copy_t copy) {
  const char *peer = copy.rows > 1       ? "cuMemcpy2DAsync"
                     : copy.to == DEVICE ? "cuMemcpyHtoDAsync"
                                         : "cuMemcpyDtoHAsync";
  double bytes = (double)(copy.width * copy.rows);
  bench_compare(&(bench_job_t){.name = copy.name,
                               .measure = copy.measure,
                               .work = copy.repeats * (copy.measure == BENCH_BYTES ? bytes : 1),
                               .target = copy.target,
                               .ours = {NULL, prepare, run_ours, verify, &copy},
                               .peer = {peer, prepare, run_driver, verify, &copy}});
}

static void allocate(char *buffers[KINDS]) {
  buffers[PAGEABLE] = bench_alloc(LARGEST);
  buffers[PINNED] = chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, 0, LARGEST, 0, 0, 0);
  buffers[DEVICE] = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, LARGEST, 0, 0, 0);
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  driver_open();
  allocate(sources);
  allocate(targets);
  seen = chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, 0, LARGEST, 0, 0, 0);
  uint64_t *words = chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, 0, LARGEST + MIB, 0, 0, 0);
  for (size_t i = 0; i < (LARGEST + MIB) / sizeof *words; i++)
    words[i] = bench_random();
  noise = (char *)words;

  for (size_t i = 0; i < sizeof copies / sizeof *copies; i++)
    compare(copies[i]);

  free(sources[PAGEABLE]);
  free(targets[PAGEABLE]);
  driver_close();
  return bench_finish();
}
