/* Which copies and fills a recording keeps. */
#include "tests/conformance/mirror.h"

enum { SIZE = 40000 };

static void copy_rows(uint8_t *dst, uint8_t *src) {
  chpl_gpu_comm_put_strd(0, dst, (size_t[]){4}, 0, 0, src, (size_t[]){3}, (size_t[]){2, 10}, 1, 1,
                         0, SITE);
}

TEST(a_recording_keeps_fills_and_copies_that_need_no_host) {
  mirror_t array = {memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE), host_memory(SIZE), SIZE, 0};
  uint8_t *pinned = pinned_memory(SIZE);
  store(array.memory, array.model, SIZE);
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_ok(chpl_gpu_fill(pinned, (char[]){1, 2, 3}, 3, SIZE / 3, HERE));
  copy_rows(array.memory, pinned);
  assert_ok(chpl_gpu_copy(array.memory + 100, array.memory, 40, HERE));
  void *recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  assert_mirrored(&array);
  assert_ok(chpl_gpu_replay(recording, HERE));
  for (size_t row = 0; row < 10; row++)
    for (uint8_t i = 0; i < 2; i++)
      array.model[4 * row + i] = array.model[100 + 4 * row + i] = i + 1;
  assert_mirrored(&array);
  assert_int_equal(pinned[SIZE / 3 * 3 - 1], 3);
}

#define assert_refused(call) assert_raises_at_site(call, INVALID, "recording")

TEST(a_recording_refuses_copies_that_need_the_host) {
  uint8_t *array = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE);
  uint8_t *host = host_memory(SIZE);
  uint8_t *pinned = pinned_memory(SIZE);
  void *view = chpl_gpu_map(array, 8, CHPL_GPU_MAP_READ, HERE);
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_refused(chpl_gpu_copy(array, host, SIZE, SITE));
  assert_refused(chpl_gpu_copy(pinned, array, 8, SITE));
  assert_refused(chpl_gpu_copy(array + 1, array, 8, SITE));
  assert_refused(copy_rows(array, host));
  assert_refused(copy_rows(host, array));
  assert_refused(chpl_gpu_fill(host, INT(1), sizeof(int), 1, SITE));
  assert_refused(chpl_gpu_map(host, 8, CHPL_GPU_MAP_READ, SITE));
  assert_refused(chpl_gpu_unmap(view, SITE));
  assert_refused(chpl_gpu_prefetch(array, 8, 0, SITE));
  chpl_gpu_record_free(chpl_gpu_record_end(HERE));
  assert_ok(chpl_gpu_unmap(view, HERE));
  assert_memory_equal(host, host_memory(SIZE), SIZE);
}
