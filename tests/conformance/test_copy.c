/* Plain copies and fills. */
#include "tests/conformance/mirror.h"

static void copy_by_direction(c_sublocid_t to, void *dst, c_sublocid_t from, void *src, size_t n) {
  if (to >= 0 && from >= 0)
    chpl_gpu_copy_device_to_device(to, dst, from, src, n, 0, HERE);
  else if (to >= 0)
    chpl_gpu_copy_host_to_device(to, dst, src, n, 0, HERE);
  else if (from >= 0)
    chpl_gpu_copy_device_to_host(dst, from, src, n, 0, HERE);
  else
    chpl_gpu_memcpy(-2, dst, INT32_MIN, src, n, 0, HERE);
}

static void copy_somehow(const mirror_t *to, const mirror_t *from, size_t most) {
  size_t n = 1 + random_below(most);
  size_t dst_offset = random_below(to->size - n + 1);
  size_t src_offset = random_below(from->size - n + 1);
  uint8_t *dst = to->memory + dst_offset;
  uint8_t *src = from->memory + src_offset;
  memmove(to->model + dst_offset, from->model + src_offset, n);
  switch (random_below(6)) {
  case 0:
    chpl_gpu_memcpy(to->place, dst, from->place, src, n, 0, HERE);
    break;
  case 1:
    copy_by_direction(to->place, dst, from->place, src, n);
    break;
  case 2:
    chpl_gpu_comm_put(0, to->place, dst, from->place, src, n, 0, HERE);
    break;
  case 3:
    chpl_gpu_comm_get(to->place, dst, 0, from->place, src, n, 0, HERE);
    break;
  case 4:
    assert_ok(chpl_gpu_copy(dst, src, n, HERE));
    break;
  default:
    chpl_gpu_comm_wait(chpl_gpu_comm_async(dst, src, n));
  }
}

TEST(copies_between_all_kinds_match_memmove) {
  const mirror_t *mirrors = new_mirrors(20000);
  for (size_t round = 0; round < 5 * (size_t)MIRRORS * MIRRORS; round++) {
    const mirror_t *to = &mirrors[round % MIRRORS];
    copy_somehow(to, &mirrors[round / MIRRORS % MIRRORS], (size_t)20000 >> random_below(12));
    assert_mirrored(to);
  }
}

TEST(a_chain_of_copies_and_fills_keeps_its_order) {
  const mirror_t *mirrors = new_mirrors(512);
  for (int step = 0; step < 1500; step++) {
    const mirror_t *to = &mirrors[random_below(MIRRORS)];
    if (step % 4) {
      copy_somehow(to, &mirrors[random_below(MIRRORS)], 512);
      continue;
    }
    size_t start = random_below(512);
    size_t n = random_below(512 - start + 1);
    assert_ptr_equal(chpl_gpu_memset(to->memory + start, (uint8_t)step, n), to->memory + start);
    memset(to->model + start, (uint8_t)step, n);
  }
  for (size_t i = 0; i < MIRRORS; i++)
    assert_mirrored(&mirrors[i]);
}

TEST(large_and_overlapping_copies_arrive_whole) {
  const size_t size = 9 * MIB + 13;
  const size_t shift = 4099;
  mirror_t device = {memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, size), random_bytes(size), size, 0};
  store(device.memory, device.model, size);
  chpl_gpu_memcpy(0, device.memory + 1, 0, device.memory, size - 1, 0, HERE);
  memmove(device.model + 1, device.model, size - 1);
  chpl_gpu_memcpy(0, device.memory, 0, device.memory + shift, size - shift, 0, HERE);
  memmove(device.model, device.model + shift, size - shift);
  const size_t far = 2 * MIB + 5; /* so that pieces need no buffer */
  chpl_gpu_memcpy(0, device.memory + far, 0, device.memory, size - far, 0, HERE);
  memmove(device.model + far, device.model, size - far);
  chpl_gpu_memcpy(0, device.memory + 1, 0, device.memory + far, size - far, 0, HERE);
  memmove(device.model + 1, device.model + far, size - far);
  chpl_gpu_memcpy(0, device.memory, 0, device.memory, size, 0, HERE);
  assert_mirrored(&device);
}

TEST(a_launch_never_sees_a_stale_upload) {
  const size_t size = 2 * (size_t)MIB;
  uint8_t *source = host_memory(size);
  uint8_t *array = zeroed_array(size);
  int *stale = zeroed_array(sizeof *stale);
  for (int round = 1; round <= 200; round++) {
    memset(source, round, size);
    chpl_gpu_copy_host_to_device(0, array, source, size, 0, HERE);
    LAUNCH("count_stale_samples", 2048, 256, &array, INT64(1024), &round, &stale);
  }
  assert_int_equal(load_int(stale), 0);
}

TEST(asynchronous_copies_may_be_awaited_in_any_order) {
  enum { COPIES = 40, SIZE = 3000 };
  const size_t total = (size_t)COPIES * SIZE;
  uint8_t *bytes = random_bytes(total);
  uint8_t *array = array_of(bytes, total);
  uint8_t *out = host_memory(total);
  void *handles[COPIES];
  for (size_t i = 0; i < COPIES; i++)
    handles[i] = chpl_gpu_comm_async(out + i * SIZE, array + i * SIZE, SIZE);
  for (size_t i = COPIES; i-- > 0;) {
    chpl_gpu_comm_wait(handles[i]);
    assert_memory_equal(out + i * SIZE, bytes + i * SIZE, SIZE);
  }
}

TEST(a_copy_past_a_blocks_end_changes_nothing) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    mirror_t block = {memory_of_kind(kind, 0, 1000), random_bytes(1000), 1000, 0};
    uint8_t *host = host_memory(2000);
    store(block.memory, block.model, 1000);
    assert_raises_at_site(chpl_gpu_copy_host_to_device(0, block.memory, host, 1001, 0, SITE),
                          BAD_POINTER, "1001", "1000");
    assert_raises_at_site(chpl_gpu_copy_device_to_host(host, 0, block.memory + 900, 101, 0, SITE),
                          BAD_POINTER, "101");
    assert_raises_at_site(chpl_gpu_memcpy(0, block.memory + 8, HOST, host, SIZE_MAX, 0, SITE),
                          BAD_ARGUMENT, "");
    assert_raises(chpl_gpu_memset(block.memory + 1, 0, 1000), BAD_POINTER, "1000");
    assert_raises(chpl_gpu_comm_wait(chpl_gpu_comm_async(block.memory, host, 1001)), BAD_POINTER,
                  "1001");
    assert_mirrored(&block);
    assert_memory_equal(host, host_memory(2000), 2000);
  }
}

TEST(a_copy_needs_real_pointers_devices_and_nodes) {
  int *array = array_of(INT(1), sizeof *array);
  int host = 2;
  assert_raises_at_site(chpl_gpu_memcpy(0, NULL, HOST, &host, 4, 0, SITE), BAD_ARGUMENT, "NULL");
  assert_raises_at_site(chpl_gpu_memcpy(0, array, HOST, NULL, 4, 0, SITE), BAD_ARGUMENT, "NULL");
  assert_raises(chpl_gpu_memset(NULL, 0, 4), BAD_ARGUMENT, "NULL");
  assert_raises_at_site(chpl_gpu_copy_host_to_device(99, array, &host, 4, 0, SITE), INVALID, "99");
  assert_raises_at_site(chpl_gpu_copy_device_to_host(&host, 98, array, 4, 0, SITE), INVALID, "98");
  assert_raises_at_site(chpl_gpu_comm_put(17, 0, array, HOST, &host, 4, 0, SITE), INVALID, "17");
  assert_raises_at_site(chpl_gpu_comm_get(HOST, &host, 18, 0, array, 4, 0, SITE), INVALID, "18");
  assert_int_equal(load_int(array), 1);
  assert_int_equal(host, 2);
}
