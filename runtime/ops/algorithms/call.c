/* One call of an algorithm: its arrays, its device, its scratch memory and its launches. */
#include <string.h>

#include "runtime/ops/algorithms/algorithms.h"
#include "runtime/ops/copy/copy.h"
#include "runtime/ops/memory/allocate.h"
#include "runtime/queue/record.h"
#include "runtime/queue/staging.h"

enum { SHORTEST_CHUNK_BYTES = 64 << 10 };

static bool may_be_its_input(const operand_t *operand) {
  return operand->kind == OPERAND_OUTPUT || operand->kind == OPERAND_PARTLY_WRITTEN;
}

static status_t find_ends(const call_t *call, end_t *ends) {
  for (size_t i = 0; i < call->operand_count; i++) {
    const operand_t *operand = &call->operands[i];
    size_t bytes;
    REQUIRE(!__builtin_mul_overflow(operand->count, operand->element_size, &bytes),
            "%s, %zu elements of %zu bytes, overflows a size", operand->role, operand->count,
            operand->element_size);
    if (!bytes)
      continue;
    TRY(chg_end_find(operand->address, bytes, operand->role, &ends[i]));
    REQUIRE(ends[i].direct || !call->task->recording,
            "%s is pageable memory, which cannot be used while recording", operand->role);
    for (size_t k = 0; k < i; k++) {
      bool is_in_place =
          may_be_its_input(operand) && k + 1 == i && ends[i].address == ends[k].address;
      bool both_are_read =
          operand->kind == OPERAND_INPUT && call->operands[k].kind == OPERAND_INPUT;
      REQUIRE(is_in_place || both_are_read ||
                  !bytes_overlap(ends[k].address, ends[k].extent, ends[i].address, bytes),
              "%s overlaps %s", operand->role, call->operands[k].role);
    }
  }
  return CHPL_GPU_OK;
}

static status_t choose_device(const call_t *call, const end_t *ends, device_t **device) {
  for (size_t i = 0; i < call->operand_count; i++)
    if (ends[i].on_device)
      return chg_device_use(call->task, ends[i].region.device, device);
  return chg_task_device(call->task, device);
}

/* NULL if the device cannot use the array where it is. */
static char *reach(const device_t *device, const end_t *end, const operand_t *operand) {
  if ((uintptr_t)end->address % operand->alignment ||
      (operand->kind == OPERAND_COUNTERS && !end->on_device && !device->info.host_atomics) ||
      (end->on_device && end->region.device != device->index))
    return NULL;
  if (end->direct)
    return chg_end_device_address(end);
  return device->info.pageable_access ? end->address : NULL;
}

status_t chg_call_scratch(call_t *call, size_t size, char **bytes) {
  void **block = &call->scratch[call->scratch_count];
  recording_t *recording = call->task->recording;
  TRY(recording ? chg_record_scratch(recording, size, call->scratch, call->scratch_count, block)
                : chg_alloc_scratch(call->task, call->queue->device, size, block));
  call->scratch_count++;
  *bytes = *block;
  return CHPL_GPU_OK;
}

/* A copy reads ordinary host memory at once, but earlier kernels may still be writing there. */
static status_t copy_in(call_t *call, char *scratch, const void *source, size_t size) {
  if (call->uses_pageable)
    TRY(chg_queue_wait(call->queue));
  return chg_copy_uncounted(call->task, scratch, source, size);
}

status_t chg_call_keep_apart(call_t *call, const void **in, const void *out, size_t size) {
  if (!size || *in != out)
    return CHPL_GPU_OK;
  const void *source = *in;
  for (size_t i = 0; i < call->operand_count; i++)
    if (call->reached[i] == *in && !call->staged_bytes[i])
      source = call->operands[i].address; /* the host's name for it */
  char *copy;
  TRY(chg_call_scratch(call, size, &copy));
  *in = copy;
  return copy_in(call, copy, source, size);
}

status_t chg_call_posts(call_t *call, size_t count, bool for_host, post_t **posts) {
  size_t size = MAX(count, 1) * sizeof **posts;
  char *bytes;
  TRY(for_host ? chg_ring_take(call->queue, size, &bytes) : chg_call_scratch(call, size, &bytes));
  *posts = for_host ? memset(bytes, 0, size) : bytes;
  return CHPL_GPU_OK;
}

static status_t stage(call_t *call, size_t i, const end_t *end) {
  operand_kind_t kind = call->operands[i].kind;
  call->staged_bytes[i] = end->extent;
  if (kind == OPERAND_OUTPUT && call->staged_bytes[i - 1]) {
    call->reached[i] = call->reached[i - 1];
    return CHPL_GPU_OK;
  }
  TRY(chg_call_scratch(call, end->extent, &call->reached[i]));
  if (kind != OPERAND_INPUT && kind != OPERAND_PARTLY_WRITTEN)
    return CHPL_GPU_OK;
  return copy_in(call, call->reached[i], end->address, end->extent);
}

status_t chg_call_open(call_t *call, const char *name) {
  end_t ends[MOST_OPERANDS] = {0};
  device_t *device;
  TRY(find_ends(call, ends));
  TRY(choose_device(call, ends, &device));
  for (size_t i = 0; call->task->recording && i < call->operand_count; i++)
    REQUIRE(
        !ends[i].extent || call->operands[i].kind == OPERAND_INPUT || ends[i].on_device ||
            ends[i].region.kind == CHPL_GPU_PTR_UNIFIED ||
            reach(device, &ends[i], &call->operands[i]),
        "%s would be copied to memory that the host can read, which cannot be done while recording",
        call->operands[i].role);
  TRY(chg_task_queue(call->task, device, &call->queue));
  for (size_t i = 0; i < call->operand_count; i++) {
    if (!ends[i].extent)
      continue;
    call->uses_pageable |= !ends[i].direct && device->info.pageable_access;
    call->feeds_host |= call->operands[i].kind == OPERAND_RESULT &&
                        chg_kind_is_host_accessible(ends[i].region.kind);
    if ((call->reached[i] = reach(device, &ends[i], &call->operands[i])))
      continue;
    TRY(stage(call, i, &ends[i]));
    /* The copy may have run on another device. */
    TRY(chg_task_queue(call->task, device, &call->queue));
  }
  call->timing = TIMING_OPEN(call->task, call->queue, WORK_ALGORITHM, name, call->task->site,
                             .bytes = ends[0].extent);
  return CHPL_GPU_OK;
}

void chg_call_end_timing(call_t *call, status_t status) {
  chg_timing_close(call->timing, status);
  call->timing = NULL;
}

status_t chg_call_deliver(call_t *call) {
  chg_call_end_timing(call, CHPL_GPU_OK);
  device_t *device = call->queue->device;
  for (size_t i = 0; i < call->operand_count; i++) {
    if (call->operands[i].kind == OPERAND_INPUT || !call->staged_bytes[i])
      continue;
    TRY(chg_copy_uncounted(call->task, (void *)call->operands[i].address, call->reached[i],
                           call->staged_bytes[i]));
    TRY(chg_task_queue(call->task, device, &call->queue));
  }
  /* The caller may free ordinary memory as soon as the call returns. */
  bool waits = call->uses_pageable || (call->feeds_host && !call->task->recording);
  return waits ? chg_task_finish(call->task, call->queue)
               : chg_task_finish_if_sync(call->task, call->queue);
}

status_t chg_call_close(call_t *call, status_t status) {
  chg_call_end_timing(call, status);
  while (call->scratch_count && !call->task->recording) {
    status_t freed = chg_free(call->task, call->scratch[--call->scratch_count]);
    status = status == CHPL_GPU_OK ? freed : status;
  }
  return status;
}

status_t chg_call_launch(call_t *call, builtin_t *kernel, geometry_t geometry, const void *job) {
  device_t *device = call->queue->device;
  binding_t *binding;
  TRY(chg_builtin_bind(kernel, device, &binding));
  if (geometry.blocks > INT32_MAX || geometry.threads > binding->info.max_block_threads ||
      geometry.shared_bytes + binding->info.static_shared > device->info.max_shared_bytes)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED,
         "device %d cannot run %s as %llu blocks of %u threads with %u shared bytes", device->index,
         kernel->name, (unsigned long long)geometry.blocks, geometry.threads,
         geometry.shared_bytes + binding->info.static_shared);
  builtin_launch_t described;
  chg_builtin_describe(binding, (uint32_t)geometry.blocks, geometry.threads, &job, &described)
      ->dynamic_shared = geometry.shared_bytes;
  return chg_submit(call->queue, &described.command);
}

uint64_t chg_chunk_length(uint64_t n, uint32_t width, uint64_t most_chunks) {
  return round_up(divide_up(n, most_chunks), SHORTEST_CHUNK_BYTES / width);
}
