#include <chpl-gpu.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sweep/sweep.h"

extern chpl_gpu_image_t *workload_image;

/* MANY is more than a task's own staging memory holds. */
enum { FEW = 40, MANY = 20000, LINE = 7 };
#define HERE LINE, 0

static chpl_gpu_status_t raised;
static int host[MANY];

static void note(const chpl_gpu_error_t *error, void *user) {
  (void)user;
  if (raised != CHPL_GPU_OK)
    errx(EXIT_FAILURE, "one call raised a second error: %s", error->message);
  if (strlen(error->message) < strlen("as planned"))
    errx(EXIT_FAILURE, "error %d says only '%s'", error->code, error->message);
  warnx("error %d: %s", error->code, error->message);
  raised = error->code;
}

/* A step ends at its first error, and leaves what it holds to finalize. */
#define DO(call)                                                                                   \
  do {                                                                                             \
    (void)(call);                                                                                  \
    if (raised != CHPL_GPU_OK)                                                                     \
      return;                                                                                      \
  } while (0)

#define EXPECT(condition)                                                                          \
  do {                                                                                             \
    if (!(condition))                                                                              \
      errx(EXIT_FAILURE, "%s:%d: no error, and yet not %s", __FILE__, __LINE__, #condition);       \
  } while (0)

static void add(int *cells, int by, int64_t n) {
  void *cfg;
  DO(cfg = chpl_gpu_init_kernel_cfg("add", n, 32, 3, 0, 0, 0, HERE));
  DO(chpl_gpu_arg_pass(cfg, (void *)&cells));
  DO(chpl_gpu_arg_offload(cfg, &by, sizeof by));
  DO(chpl_gpu_arg_value(cfg, &n, sizeof n));
  DO(chpl_gpu_launch_kernel(cfg));
  DO(chpl_gpu_deinit_kernel_cfg(cfg));
}

/* 0, 1, 2... */
static void new_array(int **array, int n) {
  for (int i = 0; i < n; i++)
    host[i] = i;
  DO(*array = chpl_gpu_mem_array_alloc((size_t)n * sizeof(int), 0, HERE));
  DO(chpl_gpu_copy(*array, host, (size_t)n * sizeof(int), HERE));
}

static void check_and_free(int *array, int n, int added) {
  memset(host, -1, sizeof host);
  DO(chpl_gpu_copy(host, array, (size_t)n * sizeof(int), HERE));
  for (int i = 0; i < n; i++)
    EXPECT(host[i] == i + added);
  DO(chpl_gpu_mem_free(array, HERE));
}

/* For a call that may fail, but must lose no data unless it loses the device. */
#define SURVIVE(call) DO(((void)(call), raised = raised == CHPL_GPU_ERR_DEVICE_LOST ? raised : 0))

static void describe(void) {
  char *name;
  DO(chpl_gpu_name(0, &name));
  free(name);
  int threads;
  DO(threads = chpl_gpu_query_attribute(0, CHPL_GPU_ATTRIBUTE__MAX_THREADS_PER_BLOCK));
  EXPECT(threads == 1024);
  DO(chpl_gpu_register_filename("sweep.chpl"));
  static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n.global .u32 g;\n"
                            ".visible .entry k(.param .u64 a) { ret; }\n";
  chpl_gpu_image_t *image;
  DO(image = chpl_gpu_register_image(ptx, sizeof ptx));
  DO(chpl_gpu_unregister_image(image));
}

static void launch_and_copy(void) {
  int *array;
  DO(new_array(&array, MANY));
  DO(add(array, 2, MANY));
  /* The array lands behind a gap, so that it slides over its own start in several pieces. */
  void *gap;
  DO(chpl_gpu_mem_reserve(0, 4 << 20));
  DO(gap = chpl_gpu_mem_array_alloc(1 << 20, 0, HERE));
  DO(array = chpl_gpu_mem_realloc(array, 3 << 20, 0, HERE));
  DO(chpl_gpu_mem_free(gap, HERE));
  SURVIVE(chpl_gpu_mem_defrag((void **)&array, 1, HERE));
  DO(check_and_free(array, MANY, 2));
  DO(chpl_gpu_mem_trim());
}

static void use_host_memory(void) {
  /* A failure may leave this registered, and a copy reads registered memory in stream order, after
   * the call has returned. So the other steps, which reuse `host` at once, must not share it. */
  static int registered[MANY];
  int *variable;
  DO(variable = chpl_gpu_mem_calloc(1, sizeof *variable, 0, HERE));
  DO(add(variable, 4, 1));
  DO(chpl_gpu_task_fence());
  EXPECT(*variable == 4);
  registered[0] = 1;
  DO(chpl_gpu_hostmem_register(registered, sizeof registered / 2));
  DO(chpl_gpu_hostmem_register(registered, sizeof registered));
  DO(add(chpl_gpu_device_address(registered), 5, 1));
  DO(chpl_gpu_hostmem_unregister(registered));
  DO(chpl_gpu_hostmem_unregister(registered));
  EXPECT(registered[0] == 6);

  int local = 1;
  void *cfg;
  DO(cfg = chpl_gpu_init_kernel_cfg("add", 1, 1, 3, 0, 0, 1, HERE));
  DO(chpl_gpu_arg_host_register(cfg, &local, sizeof local));
  DO(chpl_gpu_arg_pass(cfg, (void *)&variable));
  DO(chpl_gpu_arg_value(cfg, &(int64_t){1}, sizeof(int64_t)));
  DO(chpl_gpu_launch_kernel(cfg));
  EXPECT(local == 5);
}

static void halt(void) {
  void *cfg;
  int *bias;
  DO(bias = chpl_gpu_get_global(workload_image, "bias", NULL));
  DO(chpl_gpu_fill(bias, &(int){9}, sizeof *bias, 1, HERE));
  DO(cfg = chpl_gpu_init_kernel_cfg("complain", 1, 1, 0, 0, 0, 0, HERE));
  chpl_gpu_launch_kernel(cfg);
  if (raised == CHPL_GPU_OK)
    chpl_gpu_task_fence();
  EXPECT(raised != CHPL_GPU_OK);
  if (raised == CHPL_GPU_ERR_HALT) {
    EXPECT(chpl_gpu_last_error_info()->halt_code == 9);
    raised = CHPL_GPU_OK;
  }
}

static void view_and_stride(void) {
  int *array, *view;
  DO(new_array(&array, FEW));
  DO(chpl_gpu_fill(array + 1, &(int){-1}, sizeof *array, 1, HERE));
  DO(view = chpl_gpu_map(array + 1, sizeof *view, CHPL_GPU_MAP_READ_WRITE, HERE));
  EXPECT(*view == -1);
  *view = 1;
  SURVIVE(chpl_gpu_unmap(view, HERE));
  DO(chpl_gpu_prefetch(array, sizeof *array, 0, HERE));
  DO(chpl_gpu_comm_get_strd(-1, host, (size_t[]){1}, 0, 0, array, (size_t[]){3}, (size_t[]){1, 9},
                            1, sizeof(int), 0, HERE));
  EXPECT(host[8] == 24);
  DO(check_and_free(array, FEW, 0));
}

static void use_streams(void) {
  int *array;
  chpl_gpu_stream_t *stream;
  chpl_gpu_event_t *event;
  DO(new_array(&array, FEW));
  DO(add(array, 1, FEW));
  DO(event = chpl_gpu_event_record());
  DO(stream = chpl_gpu_stream_create());
  DO(chpl_gpu_set_stream(stream));
  DO(chpl_gpu_event_wait(event));
  DO(add(array, 2, FEW));
  DO(chpl_gpu_event_synchronize(event));
  DO(chpl_gpu_event_destroy(event));
  DO(chpl_gpu_stream_destroy(stream));
  DO(chpl_gpu_device_synchronize());
  DO(check_and_free(array, FEW, 3));
}

static void use_two_devices(void) {
  int *array, *other;
  DO(new_array(&array, FEW));
  DO(other = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 1, FEW * sizeof(int), 0, HERE));
  DO(chpl_gpu_copy(other, array, FEW * sizeof(int), HERE));
  DO(chpl_gpu_set_device(1));
  DO(add(other, 6, FEW));
  DO(check_and_free(other, FEW, 6));
  DO(chpl_gpu_task_end());
}

static void replay(void) {
  int *array;
  void *recording;
  DO(new_array(&array, FEW));
  DO(chpl_gpu_record_begin(HERE));
  DO(add(array, 1, FEW));
  DO(add(array, 2, FEW));
  DO(recording = chpl_gpu_record_end(HERE));
  DO(chpl_gpu_replay(recording, HERE));
  DO(chpl_gpu_replay(recording, HERE));
  DO(chpl_gpu_record_free(recording));
  DO(check_and_free(array, FEW, 6));
}

static void run_algorithms(void) {
  int *array, total = 0;
  void *cfg;
  DO(cfg = chpl_gpu_init_kernel_cfg("count", 8, 4, 1, 0, 1, 0, HERE));
  DO(chpl_gpu_arg_reduce(cfg, &total, sizeof total, chpl_gpu_sum_reduce_int32_t));
  DO(chpl_gpu_launch_kernel(cfg));
  EXPECT(total == 8);
  DO(new_array(&array, FEW));
  DO(chpl_gpu_fill(array, &(int){1}, sizeof(int), FEW, HERE));
  DO(chpl_gpu_exclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_INT32, array, array, FEW, HERE));
  DO(chpl_gpu_sort(CHPL_GPU_TYPE_INT32, array, array, FEW, HERE));
  DO(check_and_free(array, FEW, 0));
}

/* Whether the device is still there. */
static bool attempt(void (*step)(void)) {
  step();
  if (raised == CHPL_GPU_OK)
    return true;
  if (raised == CHPL_GPU_ERR_DEVICE_LOST)
    return false;
  raised = CHPL_GPU_OK;
  chpl_gpu_task_end(); /* drops the step's stream, device and recording */
  if (raised == CHPL_GPU_ERR_HALT && step == halt)
    raised = CHPL_GPU_OK;
  if (raised == CHPL_GPU_OK)
    step();
  if (raised != CHPL_GPU_OK && raised != CHPL_GPU_ERR_DEVICE_LOST)
    errx(EXIT_FAILURE, "the runtime did not recover");
  return raised == CHPL_GPU_OK;
}

void run_workload(void) {
  void (*const steps[])(void) = {chpl_gpu_init, describe,        launch_and_copy, use_host_memory,
                                 halt,          view_and_stride, use_streams,     use_two_devices,
                                 replay,        run_algorithms};
  chpl_gpu_set_error_handler(note, NULL);
  size_t count = sizeof steps / sizeof *steps, done = 0;
  while (done < count && attempt(steps[done]))
    done++;
  raised = CHPL_GPU_OK;
  if (chpl_gpu_num_devices >= 0)
    chpl_gpu_finalize();
  /* A halt that the loss of the device overtook is still owed, and so is a loss not yet raised. */
  EXPECT(raised == CHPL_GPU_OK || (raised == CHPL_GPU_ERR_DEVICE_LOST && done == count) ||
         (raised == CHPL_GPU_ERR_HALT && done < count && steps[done] == halt));
}
