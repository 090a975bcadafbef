/* Calls that must fail, and leave the task and its array as they were. None harms the device. */
#include <setjmp.h>

#include "tests/soak/soak.h"

static void halt(array_t *array) {
  int64_t code = array->model[0];
  void *cfg = chpl_gpu_init_kernel_cfg("halt_with", 2 * BLOCK, BLOCK, 1, 0, 0, 0, HERE);
  chpl_gpu_arg_pass(cfg, &code);
  bool sync = chpl_gpu_set_task_sync(false); /* so that no jump leaves the config behind */
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  chpl_gpu_set_task_sync(sync);
  chpl_gpu_task_fence();
}

static void name_no_kernel(array_t *array) {
  chpl_gpu_init_kernel_cfg("ad", (int64_t)array->n, BLOCK, 3, 0, 0, 0, HERE);
}

static void ask_for_a_huge_block(array_t *array) {
  chpl_gpu_init_kernel_cfg("add", (int64_t)array->n, 2048, 3, 0, 0, 0, HERE);
}

static void free_the_middle(array_t *array) {
  chpl_gpu_mem_free((char *)array->cells + 1, HERE);
}

static void free_host_memory(array_t *array) {
  chpl_gpu_mem_free(array->model, HERE);
}

static void copy_to_nowhere(array_t *array) {
  chpl_gpu_copy(NULL, array->cells, bytes_of(array), HERE);
}

static void unmap_no_view(array_t *array) {
  chpl_gpu_unmap(array->model, HERE);
}

static void register_junk(array_t *array) {
  chpl_gpu_register_image("junk", 1 + array->n % 4);
}

static void pass_the_limit(array_t *array) {
  chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, array->device, MEMORY_LIMIT + bytes_of(array), 0, HERE);
}

static const struct {
  activity_t *make;
  chpl_gpu_status_t code;
} mistakes[] = {
    {name_no_kernel, CHPL_GPU_ERR_NO_KERNEL},    {ask_for_a_huge_block, CHPL_GPU_ERR_INVALID},
    {free_the_middle, CHPL_GPU_ERR_BAD_POINTER}, {free_host_memory, CHPL_GPU_ERR_BAD_POINTER},
    {copy_to_nowhere, CHPL_GPU_ERR_BAD_POINTER}, {unmap_no_view, CHPL_GPU_ERR_BAD_POINTER},
    {register_junk, CHPL_GPU_ERR_BAD_IMAGE},     {pass_the_limit, CHPL_GPU_ERR_OUT_OF_MEMORY},
};

static void jump_back(const chpl_gpu_error_t *error, void *place) {
  (void)error;
  longjmp(*(jmp_buf *)place, 1);
}

static void attempt(activity_t *mistake, array_t *array) {
  jmp_buf place;
  chpl_gpu_push_error_handler(one_in(2) ? jump_back : NULL, &place);
  if (setjmp(place) == 0)
    mistake(array);
  chpl_gpu_pop_error_handler();
}

void make_mistake(array_t *array) {
  size_t which = random_below(COUNT(mistakes));
  attempt(mistakes[which].make, array);
  EXPECT(chpl_gpu_last_error() == mistakes[which].code);
}

void recover_from_halt(array_t *array) {
  attempt(halt, array);
  EXPECT(chpl_gpu_last_error() == CHPL_GPU_ERR_HALT);
  EXPECT(chpl_gpu_last_error_info()->halt_code == array->model[0]);
}

void run_out_of_memory(void) {
  enum { SIZE = 15 * MIB };
  void *blocks[MEMORY_LIMIT / SIZE + 1];
  chpl_gpu_push_error_handler(NULL, NULL);
  for (size_t i = 0; i < COUNT(blocks); i++)
    blocks[i] = chpl_gpu_mem_array_alloc(SIZE, 0, HERE);
  chpl_gpu_pop_error_handler();
  EXPECT(chpl_gpu_last_error() == CHPL_GPU_ERR_OUT_OF_MEMORY && blocks[0] != NULL);
  chpl_gpu_mem_free(blocks[0], HERE);
  blocks[0] = chpl_gpu_mem_array_alloc(SIZE, 0, HERE);
  for (size_t i = 0; i < COUNT(blocks); i++)
    chpl_gpu_mem_free(blocks[i], HERE);
}
