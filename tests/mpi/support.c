#include "tests/mpi/support.h"

static _Thread_local int errors_raised;

void fail_check(const char *what, const char *file, int line) {
  (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  exit(3);
}

static void count_error(const chpl_gpu_error_t *error, void *user) {
  (void)error, (void)user;
  errors_raised++;
}

void expect_error(void) {
  errors_raised = 0;
  chpl_gpu_push_error_handler(count_error, NULL);
}

void check_error(chpl_gpu_status_t code, const char *text, const char *file, int line) {
  chpl_gpu_pop_error_handler();
  if (errors_raised != 1)
    fail_check("the call raises one error", file, line);
  const char *message = chpl_gpu_last_error_info()->message;
  if (chpl_gpu_last_error() != code || !strstr(message, text))
    fail_check(message, file, line);
}

void launch(const char *kernel, void **arguments) {
  void *cfg = chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(NULL, kernel), (int64_t[]){1, 1, 1},
                                  (int[]){1, 1, 1}, 0, HERE);
  while (*arguments)
    chpl_gpu_arg_pass(cfg, *arguments++);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

int64_t ticks_in(int milliseconds) {
  return (int64_t)chpl_gpu_device_clock_rate(0) * milliseconds;
}

int32_t node_in_kernel(void) {
  int32_t *out = memory_of_kind(CHPL_GPU_PTR_PINNED, sizeof *out);
  LAUNCH("read_node", (void *)&out);
  int32_t node = read_int(out);
  release(out);
  return node;
}

void *memory_of_kind(chpl_gpu_ptr_kind_t kind, size_t size) {
  bool is_malloced = kind == CHPL_GPU_PTR_HOST || kind == CHPL_GPU_PTR_REGISTERED;
  void *memory =
      is_malloced ? malloc(size) : chpl_gpu_alloc(kind, chpl_gpu_get_device(), size, 0, HERE);
  CHECK(memory);
  if (kind == CHPL_GPU_PTR_REGISTERED)
    chpl_gpu_hostmem_register(memory, size);
  chpl_gpu_memset(memory, 0, size);
  chpl_gpu_task_fence();
  return memory;
}

void release(void *memory) {
  chpl_gpu_ptr_kind_t kind = chpl_gpu_ptr_kind(memory);
  if (kind == CHPL_GPU_PTR_REGISTERED)
    chpl_gpu_hostmem_unregister(memory);
  if (kind == CHPL_GPU_PTR_HOST || kind == CHPL_GPU_PTR_REGISTERED)
    free(memory);
  else
    chpl_gpu_mem_free(memory, HERE);
}

int32_t read_int(const int32_t *memory) {
  int32_t value = 0;
  chpl_gpu_copy(&value, memory, sizeof value, HERE);
  return value;
}
