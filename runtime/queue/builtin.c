#include "runtime/queue/builtin.h"

#include <string.h>

enum { BLOCK_THREADS = 256 };

status_t chg_builtin_bind(builtin_t *builtin, device_t *device, binding_t **binding) {
  kernel_t *kernel = builtin->kernel;
  if (!kernel) {
    TRY(chg_kernel_in_image(chg_task_current(), *builtin->image, builtin->name, &kernel));
    builtin->kernel = kernel;
  }
  return chg_kernel_bind(kernel, device, binding);
}

launch_t *chg_builtin_describe(binding_t *binding, uint32_t blocks, uint32_t block_threads,
                               const void *const *arguments, builtin_launch_t *described) {
  described->command = chg_launch_command(binding, chg_task_current()->site);
  launch_t *launch = &described->command.launch;
  memcpy(launch->grid, (uint32_t[]){blocks, 1, 1}, sizeof launch->grid);
  memcpy(launch->block, (uint32_t[]){block_threads, 1, 1}, sizeof launch->block);
  chg_launch_check_split(launch);
  launch->params = described->params;
  for (uint32_t i = 0; i < binding->info.param_count; i++)
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): each parameter has its argument */
    memcpy(described->params + binding->info.params[i].offset, arguments[i],
           binding->info.params[i].size);
  return launch;
}

status_t chg_builtin_launch(task_queue_t *queue, builtin_t *builtin, uint64_t threads,
                            const void *const *arguments, bool wait) {
  REQUIRE(threads / BLOCK_THREADS < UINT32_MAX, "%s cannot cover %llu elements at once",
          builtin->name, (unsigned long long)threads);
  binding_t *binding;
  TRY(chg_builtin_bind(builtin, queue->device, &binding));
  builtin_launch_t described;
  uint32_t block = (uint32_t)MIN(threads, BLOCK_THREADS);
  chg_builtin_describe(binding, (uint32_t)divide_up(threads, block), block, arguments, &described)
      ->will_wait = wait;
  TRY(chg_submit(queue, &described.command));
  return wait ? chg_queue_wait(queue) : CHPL_GPU_OK;
}

status_t chg_builtin_submit_part(task_queue_t *queue, builtin_launch_t *part,
                                 const launch_t *whole) {
  launch_t *launch = &part->command.launch;
  launch->origin = LAUNCH_AS_PART;
  launch->kernel = whole->kernel;
  launch->site = whole->site;
  return chg_submit(queue, &part->command);
}

status_t chg_builtin_bind_finish(task_queue_t *queue) {
  static builtin_t finish = {.image = &chg_parts_image, .name = "chg_finish"};
  return queue->finish ? CHPL_GPU_OK : chg_builtin_bind(&finish, queue->device, &queue->finish);
}

/* Without the kernels, copies do the same work. */
void chg_builtin_bind_parts(task_queue_t *queue) {
  static builtin_t put = {.image = &chg_parts_image, .name = "chg_put"};
  static builtin_t put_few = {.image = &chg_parts_image, .name = "chg_put_few"};
  if (queue->device->uses_graphs &&
      (chg_builtin_bind_finish(queue) != CHPL_GPU_OK ||
       chg_builtin_bind(&put_few, queue->device, &queue->put_few) != CHPL_GPU_OK ||
       chg_builtin_bind(&put, queue->device, &queue->put) != CHPL_GPU_OK))
    queue->put = NULL;
}

static bool leave_out_zeros(const put_words_t *all, uint32_t count, few_words_t *few) {
  *few = (few_words_t){0};
  for (uint32_t i = 0, kept = 0; i < count; i++) {
    if (!all->words[i])
      continue;
    if (kept == FEW_WORDS)
      return false;
    few->words[kept++] = all->words[i];
    few->present |= UINT64_C(1) << i;
  }
  return true;
}

status_t chg_builtin_put(task_queue_t *queue, const launch_t *next, void *to, const void *bytes,
                         size_t size) {
  put_words_t all = {0};
  few_words_t few;
  memcpy(&all, bytes, size);
  uint32_t count = (uint32_t)divide_up(size, sizeof *all.words);
  bool has_few = leave_out_zeros(&all, count, &few);
  builtin_launch_t described;
  launch_t *launch = chg_builtin_describe(
      has_few ? queue->put_few : queue->put, 1, count,
      (const void *[]){(void *)&to, has_few ? (void *)&few : &all}, &described);
  launch->has_sequel = true;
  return chg_builtin_submit_part(queue, &described, next);
}

status_t chg_builtin_finish(task_queue_t *queue, const launch_t *launch, void *halt_flag) {
  static const fetch_t nothing;
  const fetch_t *fetch = launch->fetch ? launch->fetch : &nothing;
  builtin_launch_t described;
  launch_t *finish = chg_builtin_describe(queue->finish, 1, (uint32_t)MAX(fetch->count, 1),
                                          (const void *[]){(void *)&halt_flag, fetch}, &described);
  finish->will_wait = launch->will_wait;
  return chg_builtin_submit_part(queue, &described, launch);
}

status_t chg_builtins_require_code(const gpu_backend_t *backend, int device) {
  return chg_images_require_code(backend, device, chg_parts_image);
}
