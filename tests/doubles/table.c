#include "tests/doubles/table.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpu/vendor/captures.h"

char message[4096];

status_t chg_fail(status_t code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return code;
}

gpu_device_info_t open_and_describe(void) {
  open_device();
  gpu_device_info_t info;
  SUCCEEDS(backend->describe(0, &info));
  return info;
}

static void *wait_for_device(void *status) {
  *(status_t *)status = backend->synchronize(0);
  return NULL;
}

/* Each step needs the one before it, and the last stays on the host. */
static gpu_graph_t *capture_steps(gpu_stream_t *stream, char *device, char *pinned) {
  gpu_place_t on_device = {device, GPU_MEMORY_DEVICE, 0};
  gpu_place_t source = {pinned, GPU_MEMORY_PINNED, 0};
  gpu_place_t middle = {pinned + 8, GPU_MEMORY_PINNED, 0};
  gpu_place_t result = {pinned + 16, GPU_MEMORY_PINNED, 0};
  SUCCEEDS(backend->graph_begin(stream));
  pthread_t waiter;
  status_t waited;
  assert_int_equal(pthread_create(&waiter, NULL, wait_for_device, &waited), 0);
  usleep(10000);
  SUCCEEDS(backend->copy(stream, on_device, source, 8));
  SUCCEEDS(backend->set(stream, device + 3, '-', 2));
  SUCCEEDS(backend->copy(stream, middle, on_device, 8));
  SUCCEEDS(backend->copy(stream, result, middle, 8));
  gpu_graph_t *graph;
  SUCCEEDS(backend->graph_end(stream, &graph));
  pthread_join(waiter, NULL);
  SUCCEEDS(waited);
  return graph;
}

void a_graph_runs_only_when_launched(void) {
  if (!open_and_describe().graphs)
    skip_because("this driver has no graphs");
  char *device, *pinned;
  gpu_stream_t *captured, *other;
  SUCCEEDS(backend->alloc(0, GPU_MEMORY_DEVICE, 8, (void **)&device));
  SUCCEEDS(backend->alloc(0, GPU_MEMORY_PINNED, 24, (void **)&pinned));
  SUCCEEDS(backend->stream_create(0, &captured));
  SUCCEEDS(backend->stream_create(0, &other));
  memset(pinned, 0, 24);
  gpu_graph_t *graph = capture_steps(captured, device, pinned);
  gpu_graph_t *empty;
  SUCCEEDS(backend->graph_begin(captured));
  SUCCEEDS(backend->graph_end(captured, &empty));
  backend->stream_destroy(captured);
  assert_int_equal(pinned[8 + 3] | pinned[16 + 3], 0);
  static const char *const rounds[][2] = {{"abcdefg", "abc--fg"}, {"1234567", "123--67"}};
  for (size_t i = 0; i < 2; i++) {
    memcpy(pinned, rounds[i][0], 8);
    SUCCEEDS(backend->graph_launch(other, empty));
    SUCCEEDS(backend->graph_launch(other, graph));
    SUCCEEDS(backend->stream_wait(other));
    assert_string_equal(pinned + 16, rounds[i][1]);
  }
  backend->graph_destroy(empty);
  backend->graph_destroy(graph);
  backend->stream_destroy(other);
  backend->free(0, GPU_MEMORY_DEVICE, device);
  backend->free(0, GPU_MEMORY_PINNED, pinned);
  backend->close(0);
}

/* With one thread, to wait in place of refusing would be to hang. */
void a_capture_is_refused_during_another_or_a_wait(void) {
  if (!open_and_describe().graphs)
    skip_because("this driver has no graphs");
  gpu_stream_t *streams[2];
  gpu_graph_t *graph;
  for (size_t i = 0; i < 2; i++)
    SUCCEEDS(backend->stream_create(0, &streams[i]));
  chg_device_wait_begin(0);
  assert_int_equal(backend->graph_begin(streams[0]), CHPL_GPU_ERR_DEVICE);
  chg_device_wait_end(0);
  for (size_t i = 0; i < 2; i++) {
    SUCCEEDS(backend->graph_begin(streams[i]));
    assert_int_equal(backend->graph_begin(streams[!i]), CHPL_GPU_ERR_DEVICE);
    SUCCEEDS(backend->graph_end(streams[i], &graph));
    backend->graph_destroy(graph);
    SUCCEEDS(backend->synchronize(0));
  }
  for (size_t i = 0; i < 2; i++)
    backend->stream_destroy(streams[i]);
  backend->close(0);
}

/* A new stream may have the old one's address, and is captured. */
void an_event_outlives_its_stream(void) {
  bool has_graphs = open_and_describe().graphs;
  gpu_stream_t *first, *second, *captured;
  gpu_event_t *left, *moved;
  gpu_graph_t *graph;
  SUCCEEDS(backend->stream_create(0, &first));
  SUCCEEDS(backend->stream_create(0, &second));
  SUCCEEDS(backend->event_create(0, &left));
  SUCCEEDS(backend->event_create(0, &moved));
  SUCCEEDS(backend->event_record(left, first));
  SUCCEEDS(backend->event_record(moved, first));
  SUCCEEDS(backend->event_record(moved, second));
  backend->event_destroy(moved);
  SUCCEEDS(backend->stream_wait(first));
  backend->stream_destroy(first);
  SUCCEEDS(backend->stream_create(0, &captured));
  if (has_graphs)
    SUCCEEDS(backend->graph_begin(captured));
  bool done = false;
  SUCCEEDS(backend->event_query(left, &done));
  assert_true(done);
  SUCCEEDS(backend->event_wait(left));
  SUCCEEDS(backend->stream_follow(second, left));
  if (has_graphs) {
    SUCCEEDS(backend->graph_end(captured, &graph));
    backend->graph_destroy(graph);
  }
  SUCCEEDS(backend->stream_wait(second));
  backend->event_destroy(left);
  backend->stream_destroy(second);
  backend->stream_destroy(captured);
  backend->close(0);
}

static int64_t elapsed(gpu_event_t *from, gpu_event_t *to) {
  int64_t ns;
  SUCCEEDS(backend->timer_elapsed(from, to, &ns));
  return ns;
}

/* The device reaches the first before the pause, and the second after it. */
void timers_tell_when_they_were_reached(void) {
  open_device();
  gpu_stream_t *streams[2];
  gpu_event_t *timers[2];
  for (size_t i = 0; i < 2; i++) {
    SUCCEEDS(backend->stream_create(0, &streams[i]));
    SUCCEEDS(backend->timer_create(0, &timers[i]));
    SUCCEEDS(backend->event_record(timers[i], streams[0]));
  }
  for (size_t i = 0; i < 2; i++) {
    SUCCEEDS(backend->event_record(timers[i], streams[i]));
    SUCCEEDS(backend->event_wait(timers[i]));
    backend->stream_destroy(streams[i]);
    usleep(10000);
  }
  assert_in_range(elapsed(timers[0], timers[1]), 9000000, INT64_C(9000000000));
  assert_int_equal(elapsed(timers[1], timers[0]), -elapsed(timers[0], timers[1]));
  assert_int_equal(elapsed(timers[0], timers[0]), 0);
  for (size_t i = 0; i < 2; i++)
    backend->event_destroy(timers[i]);
  backend->close(0);
}

void managed_memory_is_prefetched_both_ways(void) {
  need_managed_memory();
  if (!open_and_describe().concurrent_managed)
    skip_because("this device cannot prefetch");
  char *block;
  gpu_stream_t *stream;
  SUCCEEDS(backend->alloc(0, GPU_MEMORY_MANAGED, SIZE, (void **)&block));
  SUCCEEDS(backend->stream_create(0, &stream));
  SUCCEEDS(backend->prefetch(stream, block, SIZE, 0));
  SUCCEEDS(backend->set(stream, block, 7, SIZE));
  SUCCEEDS(backend->prefetch(stream, block, SIZE, -1));
  SUCCEEDS(backend->stream_wait(stream));
  assert_int_equal(block[SIZE - 1], 7);
  backend->stream_destroy(stream);
  backend->free(0, GPU_MEMORY_MANAGED, block);
  backend->close(0);
}

void check_sample_module(code_t code, bool params_known) {
  gpu_module_t *module;
  gpu_function_t *function;
  gpu_function_info_t info;
  SUCCEEDS(backend->module_load(0, &code, &module));
  SUCCEEDS(backend->module_function(module, "absent", &function, &info));
  assert_null(function);
  SUCCEEDS(backend->module_function(module, "tiled", &function, &info));
  assert_int_equal(info.max_block_threads, 128);
  assert_int_equal(info.static_shared, 1024);
  SUCCEEDS(backend->module_function(module, "mixed", &function, &info));
  assert_int_equal(info.params_known, params_known);
  static const code_param_t layout[] = {{0, 1}, {8, 8}, {16, 2}};
  assert_int_equal(info.param_count, info.params_known ? 3 : 0);
  if (info.params_known)
    assert_memory_equal(info.params, layout, sizeof layout);
  void *address;
  size_t size;
  SUCCEEDS(backend->module_global(module, "table", &address, &size));
  assert_true(address && size == 12);
  SUCCEEDS(backend->module_global(module, "absent", &address, &size));
  assert_null(address);
  backend->module_unload(module);
}
