/* Launches of the sizes and shapes that callers have, against raw launches of a like kernel. */
#include <chpl-gpu.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/driver.h"
#include "bench/harness.h"
#include "bench/shapes/steps.h"

BENCH_EMBED(steps_fatbin, "bench/shapes/steps.cu.fatbin");

enum { LAUNCHES = 2000, MANY_KERNELS = 1000, LARGEST = 1 << 24, NAME_BYTES = 32 };

typedef enum { OURS, MANY, CHAPEL_VALUES, CHAPEL_RECORDS } shape_t;

typedef struct {
  const char *name;
  shape_t shape;
  int kernels; /* that take turns */
  int64_t n;
  bool is_queued;
  double target;
} row_t;

/* What Chapel offloads and registers. The raw peer finds it on the device already. */
typedef struct {
  uint64_t value;
  step_record_t left, right;
} input_t;

static struct {
  const row_t *row;
  uint64_t *buffers[2], *first, *last;
  input_t inputs[LAUNCHES], *on_device;
  char names[MANY_KERNELS][NAME_BYTES];
  CUfunction functions[MANY_KERNELS];
} job;

static int block_size(void) {
  return job.row->shape >= CHAPEL_VALUES ? 512 : 256;
}

static void prepare(void *unused) {
  (void)unused;
  for (int64_t i = 0; i < job.row->n; i++)
    job.first[i] = bench_random();
  for (input_t *input = job.inputs; input < job.inputs + LAUNCHES; input++) {
    uint64_t same = bench_random(), cancelled = bench_random();
    *input = (input_t){bench_random(), {{same, cancelled}}, {{0, 0, cancelled, same}}};
  }
  chpl_gpu_copy(job.buffers[0], job.first, (size_t)job.row->n * sizeof *job.first, 0, 0);
  chpl_gpu_copy(job.on_device, job.inputs, sizeof job.inputs, 0, 0);
}

static bool verify(void *unused) {
  (void)unused;
  uint64_t factor = 1, addend = 0;
  for (int k = 0; k < LAUNCHES; k++) {
    factor *= STEP_FACTOR;
    addend = addend * STEP_FACTOR + job.inputs[k].value;
  }
  chpl_gpu_copy(job.last, job.buffers[LAUNCHES % 2], (size_t)job.row->n * sizeof *job.last, 0, 0);
  for (int64_t i = 0; i < job.row->n; i++)
    if (job.last[i] != job.first[i] * factor + addend)
      return false;
  return true;
}

/* The arguments of launch `k`, of which the kernel takes the first `count`. */
typedef struct {
  int count;
  void *values[8];
  int64_t n, low, high, stride, offset;
} arguments_t;

static void find_arguments(int k, arguments_t *found) {
  static const int counts[] = {[OURS] = 4, [MANY] = 4, [CHAPEL_VALUES] = 8, [CHAPEL_RECORDS] = 6};
  *found = (arguments_t){counts[job.row->shape],
                         {(void *)&job.buffers[(k + 1) % 2], (void *)&job.buffers[k % 2], &found->n,
                          &job.inputs[k].value, &found->low, &found->high, &found->stride,
                          &found->offset},
                         .n = job.row->n,
                         .high = job.row->n - 1,
                         .stride = 1};
}

static void run_ours(void *unused) {
  (void)unused;
  bool has_records = job.row->shape == CHAPEL_RECORDS;
  chpl_gpu_set_task_sync(!job.row->is_queued);
  for (int k = 0; k < LAUNCHES; k++) {
    arguments_t arguments;
    find_arguments(k, &arguments);
    void *cfg = chpl_gpu_init_kernel_cfg(job.names[k % job.row->kernels], job.row->n, block_size(),
                                         arguments.count, 0, 0, has_records, __LINE__, 0);
    for (int i = 0; i < (has_records ? 3 : arguments.count); i++)
      chpl_gpu_arg_pass(cfg, arguments.values[i]);
    input_t input = job.inputs[k]; /* the same variables each time, as in compiled code */
    if (has_records) {
      chpl_gpu_arg_host_register(cfg, &input.value, sizeof input.value);
      chpl_gpu_arg_offload(cfg, &input.left, sizeof input.left);
      chpl_gpu_arg_offload(cfg, &input.right, sizeof input.right);
    }
    chpl_gpu_launch_kernel(cfg);
    chpl_gpu_deinit_kernel_cfg(cfg);
  }
  chpl_gpu_task_fence();
  chpl_gpu_set_task_sync(true);
}

static void run_raw(void *unused) {
  (void)unused;
  unsigned block = (unsigned)block_size(), blocks = ((unsigned)job.row->n + block - 1) / block;
  for (int k = 0; k < LAUNCHES; k++) {
    arguments_t arguments;
    find_arguments(k, &arguments);
    void *pointers[] = {&job.on_device[k].value, &job.on_device[k].left, &job.on_device[k].right};
    for (int i = 0; job.row->shape == CHAPEL_RECORDS && i < 3; i++)
      arguments.values[3 + i] = (void *)&pointers[i];
    CU(cuLaunchKernel, job.functions[k % job.row->kernels], blocks, 1, 1, block, 1, 1, 0,
       driver.stream, arguments.values, NULL);
    if (!job.row->is_queued)
      CU(cuStreamSynchronize, driver.stream);
  }
  CU(cuStreamSynchronize, driver.stream);
}

/* So many kernels would be slow to build, so both sides load this text. */
static char *many_kernels(size_t *size) {
  char *text;
  FILE *out = open_memstream(&text, size);
  if (!out)
    err(EXIT_FAILURE, "cannot write PTX");
  (void)fputs(".version 7.0\n.target sm_70\n.address_size 64\n", out);
  for (int k = 0; k < MANY_KERNELS; k++)
    (void)fprintf(out,
                  ".visible .entry many_%d(.param .u64 a, .param .u64 b, .param .u64 n, "
                  ".param .u64 v) {\n.reg .u32 t; .reg .u64 to, from, i, x, y; .reg .pred past;\n"
                  "mov.u32 t, %%tid.x; cvt.u64.u32 i, t; ld.param.u64 x, [n];\n"
                  "setp.ge.u64 past, i, x; @past ret;\n"
                  "ld.param.u64 to, [a]; ld.param.u64 from, [b]; ld.param.u64 y, [v];\n"
                  "mad.lo.u64 to, i, 8, to; mad.lo.u64 from, i, 8, from; ld.u64 x, [from];\n"
                  "mad.lo.u64 x, x, %d, y; st.u64 [to], x; ret; }\n",
                  k, STEP_FACTOR);
  if (fclose(out) != 0)
    err(EXIT_FAILURE, "cannot write PTX");
  return text;
}

static void find_kernels(CUmodule module) {
  static const char *const stems[] = {[OURS] = "step",
                                      [MANY] = "many",
                                      [CHAPEL_VALUES] = "chapel_values",
                                      [CHAPEL_RECORDS] = "chapel_records"};
  shape_t shape = job.row->shape;
  for (int k = 0; k < job.row->kernels; k++) {
    char peer[2 * NAME_BYTES];
    (void)snprintf(job.names[k], NAME_BYTES, shape < CHAPEL_VALUES ? "%s_%d" : "%s", stems[shape],
                   k);
    (void)snprintf(peer, sizeof peer, "%s%.*s", shape == OURS ? "nvcc_" : "", NAME_BYTES,
                   job.names[k]);
    CU(cuModuleGetFunction, &job.functions[k], module, peer);
  }
}

static void compare(const row_t *row) {
  size_t size = BENCH_EMBEDDED_SIZE(steps_fatbin);
  char *text = row->shape == MANY ? many_kernels(&size) : NULL;
  const char *bytes = text ? text : steps_fatbin;
  chpl_gpu_image_t *image = chpl_gpu_register_image(bytes, size);
  CUmodule module;
  CU(cuModuleLoadData, &module, bytes);
  job.row = row;
  find_kernels(module);
  const char *peer = row->is_queued ? "raw launches, queued" : "raw launch and wait";
  bench_compare(&(bench_job_t){.name = row->name,
                               .measure = BENCH_TIME,
                               .work = LAUNCHES,
                               .target = row->target,
                               .ours = {NULL, prepare, run_ours, verify, NULL},
                               .peer = {peer, prepare, run_raw, verify, NULL}});
  CU(cuModuleUnload, module);
  chpl_gpu_unregister_image(image);
  free(text);
}

static const row_t rows[] = {
    {"launch as Chapel does, values only", CHAPEL_VALUES, 1, 512, false, 0.9},
    {"launch as Chapel does, two records and a variable", CHAPEL_RECORDS, 1, 512, false, 1.15},
    {"launch as Chapel does, 2^15 threads", CHAPEL_RECORDS, 1, 1 << 15, false, 1.15},
    {"launch as Chapel does, 2^24 threads", CHAPEL_RECORDS, 1, LARGEST, false, 1.03},
    {"launch and wait, 128 blocks", OURS, 1, 1 << 15, false, 0.8},
    {"launch and wait, 2^20 threads", OURS, 1, 1 << 20, false, 0.9},
    {"launch and wait, 2^24 threads", OURS, 1, LARGEST, false, 1.03},
    {"launch and wait, 1,000 kernels in turn", MANY, MANY_KERNELS, 256, false, 1.03},
    {"launch queued, five kernels in turn", OURS, STEP_KERNELS, 256, true, 0.5},
    {"launch queued, 2^20 threads", OURS, 1, 1 << 20, true, 1.03},
    {"launch queued, 2^24 threads", OURS, 1, LARGEST, true, 1.03},
    {"launch queued, 1,000 kernels in turn", MANY, MANY_KERNELS, 256, true, 1.03},
};

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  size_t bytes = LARGEST * sizeof(uint64_t);
  job.first = bench_alloc(bytes);
  job.last = bench_alloc(bytes);
  job.on_device = chpl_gpu_mem_array_alloc(sizeof job.inputs, 0, 0, 0);
  for (int i = 0; i < 2; i++)
    job.buffers[i] = chpl_gpu_mem_array_alloc(bytes, 0, 0, 0);
  driver_open();
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
    if (bench_wants(rows[i].name))
      compare(&rows[i]);
  driver_close();
  free(job.first);
  free(job.last);
  return bench_finish();
}
