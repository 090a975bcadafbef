/* A handle that has ended is an error for ever, and costs nothing. */
#include <malloc.h>

#include "tests/conformance/suite.h"

TEST(a_second_deinit_does_not_end_the_next_config) {
  int *cell = zeroed_array(sizeof *cell);
  void *stale = cfg_for(NULL, "count_threads", 1, 1, 0);
  chpl_gpu_deinit_kernel_cfg(stale);
  void *fresh = cfg_for(NULL, "count_threads", 1, 1, 0);
  assert_raises(chpl_gpu_deinit_kernel_cfg(stale), INVALID, "");
  assert_raises(chpl_gpu_launch_kernel(stale), INVALID, "");
  finish_launch(fresh, ARGUMENTS(&cell));
  assert_int_equal(load_int(cell), 1);
}

TEST(an_ended_stream_event_or_recording_is_not_taken_for_its_successor) {
  chpl_gpu_stream_t *stream = chpl_gpu_stream_create();
  assert_ok(chpl_gpu_stream_destroy(stream));
  chpl_gpu_stream_t *next_stream = scratch_stream();
  assert_raises(chpl_gpu_stream_destroy(stream), INVALID, "");
  assert_ok(chpl_gpu_stream_synchronize(next_stream));

  chpl_gpu_event_t *event = chpl_gpu_event_record();
  chpl_gpu_event_destroy(event);
  chpl_gpu_event_t *next_event = chpl_gpu_event_record();
  assert_raises(chpl_gpu_event_destroy(event), INVALID, "");
  assert_ok(chpl_gpu_event_synchronize(next_event));
  chpl_gpu_event_destroy(next_event);

  assert_ok(chpl_gpu_record_begin(HERE));
  void *recording = chpl_gpu_record_end(HERE);
  chpl_gpu_record_free(recording);
  assert_ok(chpl_gpu_record_begin(HERE));
  void *next_recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  assert_raises(chpl_gpu_record_free(recording), INVALID, "");
  assert_ok(chpl_gpu_replay(next_recording, HERE));
}

static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry short_lived() { ret; }\n";

static chpl_gpu_image_t *register_briefly(void) {
  chpl_gpu_image_t *image = chpl_gpu_register_image(ptx, sizeof ptx);
  assert_non_null(chpl_gpu_get_kernel(image, "short_lived"));
  assert_ok(chpl_gpu_unregister_image(image));
  return image;
}

TEST(an_unregistered_image_stays_stale_and_keeps_no_memory) {
  enum { ROUNDS = 20000 };
  chpl_gpu_image_t *stale = register_briefly();
  size_t before = mallinfo2().uordblks;
  for (int round = 0; round < ROUNDS; round++)
    (void)register_briefly();
  assert_true(mallinfo2().uordblks < before + ROUNDS);
  chpl_gpu_image_t *fresh = scratch_image(ptx, sizeof ptx);
  assert_raises(chpl_gpu_unregister_image(stale), INVALID, "unregistered");
  assert_non_null(chpl_gpu_get_kernel(fresh, "short_lived"));
}

static void destroy_stream(void *stream, int thread) {
  (void)thread;
  (void)chpl_gpu_stream_destroy(stream);
}

static size_t heap_after_using_streams(int rounds, int *cell) {
  for (int round = 0; round < rounds; round++) {
    chpl_gpu_stream_t *stream = chpl_gpu_stream_create();
    chpl_gpu_set_stream(stream);
    chpl_gpu_memset(cell, 0, sizeof *cell);
    chpl_gpu_set_stream(NULL);
    run_threads(1, destroy_stream, stream);
  }
  return mallinfo2().uordblks;
}

TEST(a_task_keeps_nothing_of_streams_that_another_destroyed) {
  skip_unless(backend_is("cpu"), "a driver may keep memory of its own");
  enum { ROUNDS = 200, SLACK = 256 * ROUNDS };
  int *cell = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, sizeof *cell);
  size_t before = heap_after_using_streams(10, cell);
  skip_unless(before > 0, "a sanitizer has the allocator");
  assert_in_range(heap_after_using_streams(ROUNDS, cell), 0, before + SLACK);
}
