/* Launches, copies and sets, as entries that the pool can help with. */
#include "gpu/cpu/cancel.h"
#include "gpu/cpu/execution_hooks.h"
#include "gpu/cpu/module.h"
#include "gpu/cpu/stream.h"

#include <stdalign.h>
#include <string.h>

enum { TRANSFER_UNIT_BYTES = 128 << 10 };

typedef struct {
  queue_entry_t entry;
  job_t job;
} work_entry_t;

typedef struct {
  work_entry_t work;
  grid_t grid;
  cancellable_t cancellable;
  alignas(ENTRY_ALIGNMENT) char parameters[];
} kernel_work_t;

typedef struct {
  work_entry_t work;
  char *dst;
  const char *src; /* NULL for a set */
  size_t size;
  uint8_t value;
} transfer_t;

static void run_work(queue_entry_t *entry, executor_t *executor) {
  chg_cpu_pool_run(&((work_entry_t *)entry)->job, executor);
}

static void note_work(bool is_working, const launch_state_t *launch) {
  if (chg_cpu_execution_hooks)
    chg_cpu_execution_hooks->note_work(is_working, launch);
}

static void run_blocks(const job_t *job, executor_t *executor, uint64_t first, uint64_t end) {
  note_work(true, job->grid->parameters);
  if (chg_cpu_kernel_hooks)
    chg_cpu_kernel_hooks->begin(job->grid->parameters);
  kernel_work_t *kernel = (kernel_work_t *)((char *)job - offsetof(work_entry_t, job));
  chg_cpu_run_unless_cancelled(&kernel->cancellable, executor, job->grid, first, end);
  if (chg_cpu_kernel_hooks)
    chg_cpu_kernel_hooks->end();
  note_work(false, NULL);
}

static void fail_launch(const kernel_work_t *kernel, int64_t code, const char *message) {
  note_work(true, NULL);
  chg_cpu_report_halt(kernel->grid.parameters, code, message);
  note_work(false, NULL);
}

static void run_launch(queue_entry_t *entry, executor_t *executor) {
  const kernel_work_t *kernel = (const kernel_work_t *)entry;
  if (!chg_cpu_executor_guard(executor, &kernel->grid, false)) {
    fail_launch(kernel, 0,
                "no memory mappings are left for the kernel's stacks; see vm.max_map_count");
    return;
  }
  run_work(entry, executor);
  chg_cpu_executor_rest(executor, &kernel->grid);
  if (kernel->cancellable.is_cut_short)
    fail_launch(kernel, CHPL_GPU_HALT_CANCELLED, "the launch was cancelled");
}

static status_t queue_launch(gpu_stream_t *stream, const launch_t *launch) {
  grid_t grid = grid_of_launch(launch);
  void *room;
  TRY(chg_cpu_queue_reserve(stream->queue, sizeof(kernel_work_t) + launch->param_bytes, &grid,
                            &room));
  kernel_work_t *kernel = room;
  kernel->work = (work_entry_t){.entry = {run_launch},
                                .job = {.run = run_blocks,
                                        .units = grid_blocks(&grid),
                                        .cost = &launch->function->block_cost,
                                        .grid = &kernel->grid}};
  kernel->grid = grid;
  kernel->cancellable = chg_cpu_cancellable(stream, launch);
  kernel->grid.parameters = memcpy(kernel->parameters, launch->params, launch->param_bytes);
  chg_cpu_queue_submit(stream->queue, launch->will_wait);
  return CHPL_GPU_OK;
}

static void run_transfer(const job_t *job, executor_t *executor, uint64_t first, uint64_t end) {
  (void)executor;
  const transfer_t *transfer =
      (const transfer_t *)((const char *)job - offsetof(work_entry_t, job));
  size_t offset = first * TRANSFER_UNIT_BYTES;
  size_t size = (end == job->units ? transfer->size : end * TRANSFER_UNIT_BYTES) - offset;
  note_work(true, NULL);
  if (transfer->src)
    memcpy(transfer->dst + offset, transfer->src + offset, size);
  else
    memset(transfer->dst + offset, transfer->value, size);
  note_work(false, NULL);
}

static status_t queue_transfer(gpu_stream_t *stream, transfer_t transfer, unit_cost_t *cost) {
  transfer.work = (work_entry_t){.entry = {run_work},
                                 .job = {.run = run_transfer,
                                         .units = (transfer.size - 1) / TRANSFER_UNIT_BYTES + 1,
                                         .cost = cost}};
  void *room;
  TRY(chg_cpu_queue_reserve(stream->queue, sizeof transfer, NULL, &room));
  *(transfer_t *)room = transfer;
  chg_cpu_queue_submit(stream->queue, false);
  return CHPL_GPU_OK;
}

status_t chg_cpu_submit(gpu_stream_t *stream, const command_t *command) {
  static unit_cost_t copy_cost, set_cost;
  switch (command->kind) {
  case COMMAND_LAUNCH:
    return queue_launch(stream, &command->launch);
  case COMMAND_COPY:
    return queue_transfer(stream,
                          (transfer_t){.dst = command->copy.dst.address,
                                       .src = command->copy.src.address,
                                       .size = command->copy.size},
                          &copy_cost);
  case COMMAND_SET:
    return queue_transfer(stream,
                          (transfer_t){.dst = command->set.address,
                                       .size = command->set.size,
                                       .value = command->set.value},
                          &set_cost);
  case COMMAND_PREFETCH: /* all memory is in one place */
    return CHPL_GPU_OK;
  case COMMAND_RECORD_EVENT:
    return chg_cpu_event_record(command->event, stream);
  case COMMAND_WAIT_EVENT:
    return chg_cpu_stream_follow(stream, command->event);
  default:
    return chg_cpu_graph_launch(stream, command->graph);
  }
}
