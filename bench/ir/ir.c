/* One kernel as IR that is compiled at run time, against its ready image from chpl-gpu-cc. */
#include <math.h>
#include <stdlib.h>

#include "bench/harness.h"
#include "chpl-gpu.h"

BENCH_EMBED(relax_ir, "bench/ir/relax.bc");
extern chpl_gpu_image_t *relax_image;

enum { BLOCK = 256, LARGE = 1 << 25, SAMPLE = 1024, LAUNCHES = 10 };

typedef struct {
  chpl_gpu_image_t *image;
  bool from_ir;
  int64_t n;
  int steps;
  double *in, *out, sample[SAMPLE]; /* `in` repeats the sample */
} side_t;

static chpl_gpu_image_t *register_ir(void) {
  return chpl_gpu_register_image(relax_ir, BENCH_EMBEDDED_SIZE(relax_ir));
}

static void launch(side_t *side, chpl_gpu_image_t *image) {
  void *cfg = chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(image, "relax"), (int64_t[]){side->n, 1, 1},
                                  (int[]){BLOCK, 1, 1}, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&side->out);
  chpl_gpu_arg_pass(cfg, (void *)&side->in);
  chpl_gpu_arg_pass(cfg, &side->steps);
  chpl_gpu_arg_pass(cfg, &side->n);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

static void draw(void *state) {
  side_t *side = state;
  for (int i = 0; i < SAMPLE; i++)
    side->sample[i] = bench_random_real();
  chpl_gpu_fill(side->in, side->sample, sizeof side->sample, (size_t)side->n / SAMPLE, 0, 0);
}

static bool verify(void *state) {
  const side_t *side = state;
  double kept = pow(0.999, side->steps);
  double *out = chpl_gpu_map(side->out, (size_t)side->n * sizeof *out, CHPL_GPU_MAP_READ, 0, 0);
  bool right = true;
  for (int64_t i = 0; i < side->n; i++)
    right &= fabs(out[i] - (10 + (side->sample[i % SAMPLE] - 10) * kept)) < 1e-9;
  chpl_gpu_unmap(out, 0, 0);
  return right;
}

static void run_launches(void *state) {
  side_t *side = state;
  for (int i = 0; i < LAUNCHES; i++)
    launch(side, side->image);
  chpl_gpu_task_fence();
}

/* Only the last finalize unloads a ready image that an object registered, so each round restarts.
 * Another image of the same code sets the device and the stream up again beforehand. */
static void restart(void *state) {
  side_t *side = state;
  chpl_gpu_finalize();
  chpl_gpu_init();
  side->in = side->out = chpl_gpu_mem_array_alloc(sizeof side->sample, 0, 0, 0);
  launch(side, side->from_ir ? relax_image : side->image);
  draw(side);
}

static void run_first_launch(void *state) {
  side_t *side = state;
  launch(side, side->from_ir ? side->image : relax_image);
  chpl_gpu_task_fence();
}

static void compare_speed(const char *name, bench_measure_t measure, int steps, double work,
                          chpl_gpu_image_t *ir) {
  if (!bench_wants(name))
    return;
  side_t ours = {.image = ir, .n = LARGE, .steps = steps};
  ours.in = chpl_gpu_mem_array_alloc(LARGE * sizeof(double), 0, 0, 0);
  ours.out = chpl_gpu_mem_array_alloc(LARGE * sizeof(double), 0, 0, 0);
  side_t peer = ours;
  peer.image = relax_image;
  bench_compare(&(bench_job_t){name, measure, work * LARGE * LAUNCHES, 0.98,
                               (bench_side_t){NULL, draw, run_launches, verify, &ours},
                               (bench_side_t){"ready image", draw, run_launches, verify, &peer}});
  chpl_gpu_mem_free(ours.in, 0, 0);
  chpl_gpu_mem_free(ours.out, 0, 0);
}

int main(int argc, char **argv) {
  enum { MANY_STEPS = 256 };
  bench_start(argc, argv, "nvidia");
  chpl_gpu_image_t *ir = register_ir();
  chpl_gpu_push_error_handler(NULL, NULL);
  if (!chpl_gpu_get_kernel(ir, "relax"))
    bench_skip("the IR cannot be compiled here; chpl-gpu-jit needs LLVM");
  chpl_gpu_pop_error_handler();
  compare_speed("IR kernel, bound by memory", BENCH_BYTES, 1, 2 * sizeof(double), ir);
  compare_speed("IR kernel, bound by arithmetic", BENCH_FLOPS, MANY_STEPS, 2 * MANY_STEPS, ir);

  side_t ours = {.image = ir, .from_ir = true, .n = SAMPLE, .steps = 3}, peer = ours;
  peer.from_ir = false;
  bench_compare(
      &(bench_job_t){"first launch of IR, warm cache", BENCH_TIME, 1, 1.5,
                     (bench_side_t){NULL, restart, run_first_launch, verify, &ours},
                     (bench_side_t){"ready image", restart, run_first_launch, verify, &peer}});
  return bench_finish();
}
