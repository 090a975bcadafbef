/* Copies that take several pieces and several threads, and the shortest reads. */
#include <dirent.h>
#include <sched.h>
#include <unistd.h>

#include "tests/conformance/mirror.h"

/* Quick, and no two pieces are alike. */
static uint8_t *numbered_bytes(size_t size) {
  uint64_t *words = host_memory(size + sizeof *words);
  uint64_t factor = 0x9e3779b97f4a7c15 + 2 * random_below(MIB);
  for (size_t i = 0; i <= size / sizeof *words; i++)
    words[i] = i * factor;
  return (uint8_t *)words;
}

TEST(pageable_copies_of_every_magnitude_arrive_whole) {
  const size_t most = 34 * (size_t)MIB; /* more pieces than a download has buffers */
  const uint8_t *source = numbered_bytes(most + 64);
  uint8_t *array = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, most + 64);
  uint8_t *back = host_memory(most + 65);
  for (int halvings = 11; halvings >= 0; halvings -= halvings > 4 ? 1 : 2) {
    size_t n = (most >> halvings) - random_below(100);
    const uint8_t *src = source + random_below(64);
    uint8_t *middle = array + random_below(64);
    uint8_t *dst = back + random_below(64);
    assert_ok(chpl_gpu_copy(middle, src, n, HERE));
    assert_ok(chpl_gpu_copy(dst, middle, n, HERE));
    assert_int_equal(memcmp(dst, src, n), 0);
    assert_int_equal(dst[n], 0);
  }
}

TEST(a_large_upload_behind_a_kernel_has_consumed_its_source) {
  const size_t size = 3 * MIB + 5;
  uint8_t *source = numbered_bytes(size);
  mirror_t array = {memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, size), host_memory(size), size, 0};
  assert_ok(chpl_gpu_copy(array.model, source, size, HERE));
  gate_t *gate = new_gate();
  bool was_sync = chpl_gpu_set_task_sync(false);
  assert_ok(chpl_gpu_copy(array.memory, source, size, HERE));
  chpl_gpu_memset(array.memory, 0, size);
  launch_gated(gate);
  assert_ok(chpl_gpu_copy(array.memory, source, size, HERE));
  memset(source, 0, size);
  open_gate(gate);
  chpl_gpu_set_task_sync(was_sync);
  assert_mirrored(&array);
  assert_true(gate->passed);
}

enum { TASKS = 6, SHARE = MIB + 4321 };

typedef struct {
  uint8_t *source, *array, *back, *again;
} relay_t;

static void relay_share(void *context, int k) {
  const relay_t *relay = context;
  size_t at = (size_t)k * SHARE;
  chpl_gpu_copy(relay->array + at, relay->source + at, SHARE, HERE);
  chpl_gpu_copy(relay->back + at, relay->array + at, SHARE, HERE);
  chpl_gpu_copy(relay->again + at, relay->back + at, SHARE, HERE);
  chpl_gpu_task_end();
}

TEST(tasks_may_make_large_copies_at_once) {
  const size_t size = (size_t)TASKS * SHARE;
  relay_t relay = {numbered_bytes(size), memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, size),
                   host_memory(size), host_memory(size)};
  run_threads(TASKS, relay_share, &relay);
  assert_int_equal(memcmp(relay.again, relay.source, size), 0);
}

/* Three planes of rows, with gaps of their own on each side. */
static void copy_planes(uint8_t *dst, size_t dst_gap, uint8_t *src, size_t src_gap, size_t run,
                        size_t rows) {
  size_t dst_strides[] = {run + dst_gap, (run + dst_gap) * (rows + 1)};
  size_t src_strides[] = {run + src_gap, (run + src_gap) * (rows + 1)};
  chpl_gpu_comm_put_strd(0, dst, dst_strides, 0, 0, src, src_strides, (size_t[]){run, rows, 3}, 2,
                         1, 0, HERE);
}

TEST(strided_rows_may_straddle_pieces) {
  const size_t size = 5 * (size_t)MIB;
  uint8_t *source = numbered_bytes(size);
  uint8_t *first = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, size);
  uint8_t *last = memory_of_kind(CHPL_GPU_PTR_DEVICE, chpl_gpu_num_devices - 1, size);
  const size_t shapes[][2] = {{8, 7001}, {7, 2000}, {48, 15001}, {200000, 2}};
  for (size_t i = 0; i < COUNT(shapes); i++) {
    size_t run = shapes[i][0];
    size_t rows = shapes[i][1];
    size_t extent = 3 * (rows + 1) * (run + 16);
    uint8_t *back = host_memory(extent);
    uint8_t *expected = host_memory(extent);
    copy_planes(first, 32, source, 16, run, rows);
    copy_planes(last, 0, first, 32, run, rows);
    copy_planes(back, 16, last, 0, run, rows);
    for (size_t row = 0; row < 3 * (rows + 1); row++)
      if (row % (rows + 1) < rows)
        memcpy(expected + row * (run + 16), source + row * (run + 16), run);
    assert_int_equal(memcmp(back, expected, extent), 0);
  }
}

TEST(a_short_read_is_right_whatever_its_bytes) {
  uint8_t *bytes = host_memory(256 + 8);
  for (int i = 0; i < 256 + 8; i++)
    bytes[i] = (uint8_t)i;
  uint8_t *array = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 256 + 8);
  uint8_t *targets[] = {host_memory(8), pinned_memory(8)};
  store(array, bytes, 256 + 8);
  for (size_t i = 0; i < 512; i++) {
    size_t n = i < 256 ? 1 : 8;
    assert_ok(chpl_gpu_copy(targets[i % 2], array + i % 256, n, HERE));
    assert_memory_equal(targets[i % 2], bytes + i % 256, n);
  }
}

static int count_copy_threads(void) {
  int count = 0;
  DIR *threads = opendir("/proc/self/task");
  for (struct dirent *entry; threads && (entry = readdir(threads));) {
    char text[300];
    (void)snprintf(text, sizeof text, "/proc/self/task/%s/comm", entry->d_name);
    FILE *file = fopen(text, "r");
    count += file && fgets(text, sizeof text, file) && strcmp(text, "chpl-gpu-copy\n") == 0;
    if (file)
      (void)fclose(file);
  }
  if (threads)
    closedir(threads);
  return count;
}

/* A thread may stay listed for a moment after it is joined. */
static int count_lasting_copy_threads(void) {
  for (int waited = 0; waited < PATIENCE_MS && count_copy_threads(); waited++)
    usleep(1000);
  return count_copy_threads();
}

PROGRAM(list_copy_threads) {
  static char bytes[2][2 * MIB];
  for (int life = 0; life < 2; life++) {
    chpl_gpu_init();
    chpl_gpu_copy(bytes[0], bytes[1], KIB, HERE);
    int before = count_copy_threads();
    chpl_gpu_copy(bytes[0], bytes[1], sizeof bytes[0], HERE);
    bool during = count_copy_threads() > 0;
    chpl_gpu_finalize();
    printf("%d%d%d", before, during, count_lasting_copy_threads());
  }
}

TEST(copy_threads_start_when_needed_and_end_with_the_runtime) {
  cpu_set_t cores;
  skip_unless(sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1,
              "needs two cores");
  assert_string_equal(run_cleanly("list_copy_threads", STRINGS(ON_CPU)), "010010");
}
