/* The work, other than kernels, that a stream can do. */
#include <string.h>

#include "tests/doubles/common/memory.h"
#include "tests/doubles/common/stream.h"

typedef struct {
  char *dst, *src;
  size_t size;
  char staged[];
} copy_t;

static int run_copy(void *argument) {
  const copy_t *copy = argument;
  memcpy(copy->dst, copy->src, copy->size);
  return DBL_OK;
}

static bool on_host(const dbl_block_t *block) {
  return !block || block->kind & DBL_ON_HOST;
}

int dbl_copy(dbl_stream_t *stream, void *dst, const void *src, size_t size) {
  dbl_context_t *context;
  DBL_TRY(dbl_stream_context(stream, &context));
  if (size == 0)
    return DBL_OK;
  copy_t checked = {dst, (char *)src, size};
  const dbl_block_t *to;
  const dbl_block_t *from;
  DBL_TRY(dbl_resolve(&checked.dst, size, &to));
  DBL_TRY(dbl_resolve(&checked.src, size, &from));
  uintptr_t distance = (uintptr_t)checked.dst - (uintptr_t)checked.src;
  if (distance < size || -distance < size)
    return dbl_violation(DBL_INVALID_VALUE, "the two sides of a copy overlap");
  bool captured = dbl_is_captured(stream);
  if (captured && (!to || !from))
    return dbl_violation(DBL_CAPTURE_UNSUPPORTED, "a graph copies pageable memory");
  copy_t *copy = dbl_new(sizeof *copy + (from ? 0 : size));
  *copy = checked;
  if (!from)
    copy->src = memcpy(copy->staged, src, size);
  dbl_stream_queue(stream, run_copy, copy);
  return !captured && (!to || (on_host(to) && on_host(from))) ? dbl_stream_wait(stream) : DBL_OK;
}

typedef struct {
  char *address;
  uint8_t value;
  size_t size;
} set_t;

static int run_set(void *argument) {
  const set_t *set = argument;
  memset(set->address, set->value, set->size);
  return DBL_OK;
}

int dbl_set(dbl_stream_t *stream, void *address, uint8_t value, size_t size) {
  dbl_context_t *context;
  DBL_TRY(dbl_stream_context(stream, &context));
  if (size == 0)
    return DBL_OK;
  char *bytes = address;
  const dbl_block_t *block;
  DBL_TRY(dbl_resolve_argument(context, &bytes));
  DBL_TRY(dbl_resolve(&bytes, size, &block));
  if (!block)
    return dbl_violation(DBL_INVALID_VALUE, "the device cannot reach %p", address);
  set_t *set = dbl_new(sizeof *set);
  *set = (set_t){bytes, value, size};
  dbl_stream_queue(stream, run_set, set);
  return DBL_OK;
}

typedef struct {
  uint64_t *address, value;
} signal_t;

static int run_signal(void *argument) {
  const signal_t *signal = argument;
  __atomic_store_n(signal->address, signal->value, __ATOMIC_RELEASE);
  return DBL_OK;
}

int dbl_signal(dbl_stream_t *stream, void *address, uint64_t value) {
  const dbl_block_t *block = dbl_block_at(address);
  if (!block || block->kind != DBL_PINNED || (uintptr_t)address % sizeof value)
    return dbl_violation(DBL_INVALID_VALUE, "%p is not a word of pinned memory", address);
  signal_t *signal = dbl_new(sizeof *signal);
  *signal = (signal_t){address, value};
  dbl_stream_queue(stream, run_signal, signal);
  return DBL_OK;
}

int dbl_prefetch(dbl_stream_t *stream, const void *address, size_t size, int device) {
  char *bytes = (char *)address;
  const dbl_block_t *block;
  DBL_TRY(dbl_resolve(&bytes, size, &block));
  if (!block || block->kind != DBL_MANAGED || size == 0)
    return dbl_violation(DBL_INVALID_VALUE, "%zu bytes at %p are not managed memory", size,
                         address);
  if (!dbl_settings.concurrent_managed || device < -1 || device >= dbl_settings.devices)
    return dbl_violation(DBL_INVALID_VALUE, "managed memory cannot move to device %d", device);
  if (dbl_is_captured(stream))
    return dbl_violation(DBL_CAPTURE_UNSUPPORTED, "a graph cannot prefetch");
  return DBL_OK;
}

typedef struct {
  void (*function)(void *);
  void *argument;
} callback_t;

static int run_callback(void *argument) {
  const callback_t *callback = argument;
  dbl_act_as_device(false);
  callback->function(callback->argument);
  dbl_act_as_device(true);
  return DBL_OK;
}

int dbl_call_back(dbl_stream_t *stream, void (*function)(void *), void *argument) {
  dbl_context_t *context;
  DBL_TRY(dbl_stream_context(stream, &context));
  callback_t *callback = dbl_new(sizeof *callback);
  *callback = (callback_t){function, argument};
  dbl_stream_queue(stream, run_callback, callback);
  return DBL_OK;
}
