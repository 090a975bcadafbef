/* A launch may go plainly, by a graph, or in a batch, and its small arguments by a copy, by a
 * kernel or as parameters. Each way must give what a loop on the host does. */
#include <pthread.h>
#include <time.h>

#include "tests/conformance/launches/steps.h"
#include "tests/conformance/suite.h"

enum { BUFFERS = 3, BYTES = STEP_CELLS * sizeof(uint64_t), LONGEST_PERIOD = 7 };

static void run_each_way(const char *program, const char *expected) {
  static const char *const ways[] = {"CHPL_GPU_LAUNCH=plain", "CHPL_GPU_LAUNCH=graphs",
                                     "CHPL_GPU_LAUNCH=auto"};
  /* These tests choose their own sync setting, and what observes launches makes them plain. */
  const char *sync = getenv("CHPL_GPU_SYNC");
  skip_unless(!getenv("CHPL_GPU_CHECK") && !getenv("CHPL_GPU_TRACE") &&
                  !getenv("CHPL_GPU_LAUNCH") && (!sync || mentions(sync, "off")) &&
                  mentions(chpl_gpu_mem_strategy_name(), "array_on_device"),
              "one configuration tries every way to launch");
  for (size_t i = 0; i < COUNT(ways); i++)
    assert_string_equal(run_cleanly(program, STRINGS(ways[i])), expected);
}

/* ---- Seeded sequences ---- */

typedef struct {
  uint64_t *device[BUFFERS], model[BUFFERS][STEP_CELLS];
  int to; /* the buffers take turns */
  uint64_t count, expected_count;
  chpl_gpu_stream_t *side;
  bool is_on_side;
} world_t;

enum { BY_RECORDS = STEP_KINDS, BY_DEVICE_RECORD, AND_SPOIL, AND_COUNT, LAUNCH_KINDS };

static uint64_t random_word(void) {
  return (uint64_t)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX);
}

static step_record_t random_record(void) {
  step_record_t record;
  for (int i = 0; i < STEP_RECORD_WORDS; i++)
    record.words[i] = random_word();
  return record;
}

/* Gives the step that the kernel takes, and its value. */
static int add_middle_arguments(world_t *world, void *cfg, int kind, int from, uint64_t *value) {
  step_record_t left = random_record(), right = random_record();
  if (kind < STEP_KINDS) {
    chpl_gpu_arg_pass(cfg, value);
    return kind;
  }
  if (kind == AND_COUNT) {
    chpl_gpu_arg_host_register(cfg, value, sizeof *value);
    chpl_gpu_arg_host_register(cfg, &world->count, sizeof world->count);
    world->expected_count++;
    return 2;
  }
  chpl_gpu_arg_offload(cfg, &left, sizeof left);
  if (kind == AND_SPOIL) {
    *value = left.words[1];
    return 1;
  }
  if (kind == BY_RECORDS) {
    chpl_gpu_arg_offload(cfg, &right, sizeof right);
  } else {
    chpl_gpu_arg_pass(cfg, (void *)&world->device[from]);
    memcpy(&right, world->model[from], sizeof right);
  }
  *value = value_of_record(&left) - value_of_record(&right);
  return 0;
}

static void launch_step(world_t *world, int kind) {
  static const char *const names[LAUNCH_KINDS] = {
      "step_0",          "step_1",          "step_2",         "step_3",        "step_4",
      "step_by_records", "step_by_records", "step_and_spoil", "step_and_count"};
  int from = world->to, to = world->to = (from + 1) % BUFFERS;
  int64_t n = 1 + (int64_t)random_below(STEP_CELLS);
  uint64_t value = random_word();
  int count = kind < STEP_KINDS || kind == AND_SPOIL ? 4 : 5;
  void *cfg = chpl_gpu_init_kernel_cfg(names[kind], n, 32 << random_below(2), count, 0, 0, 0, HERE);
  chpl_gpu_arg_pass(cfg, (void *)&world->device[to]);
  chpl_gpu_arg_pass(cfg, (void *)&world->device[from]);
  int step = add_middle_arguments(world, cfg, kind, from, &value);
  finish_launch(cfg, ARGUMENTS(&n));
  for (int64_t i = 0; i < n; i++)
    world->model[to][i] = stepped(step, world->model[to][i], world->model[from][n - 1 - i], value);
}

static void compare(world_t *world) {
  uint64_t seen[STEP_CELLS];
  for (int i = 0; i < BUFFERS; i++) {
    chpl_gpu_copy(seen, world->device[i], BYTES, HERE);
    if (memcmp(seen, world->model[i], BYTES) != 0 || world->count != world->expected_count) {
      printf("buffer %d or the count differs\n", i);
      exit(EXIT_FAILURE);
    }
  }
}

static void change_stream(world_t *world) {
  chpl_gpu_event_t *so_far = chpl_gpu_event_record();
  world->is_on_side = !world->is_on_side;
  chpl_gpu_set_stream(world->is_on_side ? world->side : NULL);
  chpl_gpu_event_wait(so_far);
  chpl_gpu_event_destroy(so_far);
}

/* Each of these has to follow the launches that are still held back. */
static void interrupt(world_t *world) {
  int next = (world->to + 1) % BUFFERS;
  switch (random_below(8)) {
  case 0:
    chpl_gpu_copy(world->device[next], world->device[world->to], BYTES / 2, HERE);
    memcpy(world->model[next], world->model[world->to], BYTES / 2);
    break;
  case 1:
    chpl_gpu_memset(world->device[next], 0x5a, sizeof(uint64_t));
    memset(world->model[next], 0x5a, sizeof(uint64_t));
    break;
  case 2:
    change_stream(world);
    break;
  case 3:
    chpl_gpu_device_synchronize();
    break;
  case 4:
    chpl_gpu_mem_free(chpl_gpu_mem_array_alloc(BYTES, 0, HERE), HERE);
    chpl_gpu_mem_trim();
    break;
  case 5:
    nanosleep(&(struct timespec){.tv_nsec = (long)random_below(200000)}, NULL);
    break;
  default:
    compare(world);
  }
}

PROGRAM(follow_seeded_sequences) {
  chpl_gpu_init();
  seed_random(getenv("LAUNCH_SEED") ? getenv("LAUNCH_SEED") : "");
  world_t world = {.side = chpl_gpu_stream_create()};
  for (int i = 0; i < BUFFERS; i++) {
    world.device[i] = chpl_gpu_mem_array_alloc(BYTES, 0, HERE);
    chpl_gpu_memset(world.device[i], 0, BYTES);
  }
  for (int loop = 0; loop < 24; loop++) {
    int body[LONGEST_PERIOD];
    size_t period = 1 + random_below(LONGEST_PERIOD);
    for (size_t i = 0; i < period; i++)
      body[i] = (int)random_below(loop % 2 ? LAUNCH_KINDS : AND_COUNT);
    chpl_gpu_set_task_sync(loop % 4 == 3);
    for (size_t i = 0, length = random_below(loop % 8 ? 100 : 1500); i < length; i++)
      launch_step(&world, body[i % period]);
    interrupt(&world);
  }
  compare(&world);
  chpl_gpu_finalize();
}

TEST(every_way_to_launch_agrees_with_a_loop) {
  run_each_way("follow_seeded_sequences", "");
}

/* ---- Text, halts and starting ---- */

PROGRAM(print_and_halt_in_a_long_run) {
  chpl_gpu_init();
  chpl_gpu_set_task_sync(false);
  chpl_gpu_push_error_handler(NULL, NULL);
  int32_t file = chpl_gpu_register_filename("loop.chpl");
  for (int number = 1; number <= 340; number++)
    launch_with("print_or_halt", 1, 1, ARGUMENTS(&number, INT(333)), number, file);
  chpl_gpu_task_fence();
  const chpl_gpu_error_t *error = chpl_gpu_last_error_info();
  printf("%s, from line %d\n", error->message, error->launch_line);
}

TEST(a_run_of_launches_keeps_its_text_and_its_halts_line) {
  run_each_way("print_and_halt_in_a_long_run",
               "50\n100\n150\n200\n250\n300\nlaunch 333, from line 333\n");
}

PROGRAM(watch_memory_after_runs_of_launches) {
  chpl_gpu_init();
  chpl_gpu_set_task_sync(false);
  int *place = chpl_gpu_mem_alloc(sizeof *place, 0, HERE), number = 0;
  for (int run = 0; run < 20; run++) {
    for (int i = 0; i < 60 + run; i++)
      LAUNCH("post", 1, 1, (void *)&place, INT(++number));
    for (int ms = 0; __atomic_load_n(place, __ATOMIC_ACQUIRE) != number; ms++) {
      if (ms == PATIENCE_MS)
        exit(EXIT_FAILURE);
      nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
  }
  /* The exit has to send these on too. */
  for (int i = 1; i <= 50; i++)
    LAUNCH("print_or_halt", 1, 1, &i, INT(0));
}

TEST(launches_start_with_no_further_call) {
  run_each_way("watch_memory_after_runs_of_launches", "50\n");
}

/* ---- Variables that move to the device once their kernel is hot ---- */

enum { AREA_BYTES = 48, LONGEST_VARIABLE = 12, ADDING_THREADS = 3, ADDING_TASKS = 3 };

/* The variables lie anywhere in the area, so they may overlap or share a word. */
static bool add_to_variables(unsigned seed, uint8_t *area, uint32_t *threads, int halts) {
  uint8_t expected[AREA_BYTES], sizes[3];
  memcpy(expected, area, sizeof expected);
  void *cfg = chpl_gpu_init_kernel_cfg("add_to_bytes", ADDING_THREADS, 1, 6, 0, 0, 4, HERE);
  for (int k = 0; k < 3; k++) {
    int start = rand_r(&seed) % (AREA_BYTES - LONGEST_VARIABLE);
    sizes[k] = (uint8_t)(1 + rand_r(&seed) % (LONGEST_VARIABLE - 4 * (k > 0)));
    chpl_gpu_arg_host_register(cfg, area + start, sizes[k]);
    for (int i = 0; i < sizes[k]; i++)
      expected[start + i] += (uint8_t)(k + 1);
  }
  chpl_gpu_arg_offload(cfg, sizes, sizeof sizes);
  chpl_gpu_arg_host_register(cfg, threads, sizeof *threads);
  finish_launch(cfg, ARGUMENTS(&halts));
  return memcmp(area, expected, sizeof expected) == 0;
}

static void *add_many_times(void *threads) {
  uint8_t area[AREA_BYTES] = {0};
  for (unsigned i = 0; i < 300; i++)
    if (!add_to_variables(i, area, threads, false))
      printf("launch %u is wrong\n", i);
  return NULL;
}

PROGRAM(add_alone_and_then_together) {
  chpl_gpu_init();
  uint32_t threads = 0;
  add_many_times(&threads);
  printf("%u\n", threads);
  chpl_gpu_push_error_handler(NULL, NULL);
  bool has_written = add_to_variables(1, (uint8_t[AREA_BYTES]){0}, &(uint32_t){0}, true);
  printf("%s: %d\n", chpl_gpu_last_error_info()->message, has_written);
  pthread_t tasks[ADDING_TASKS];
  for (int i = 0; i < ADDING_TASKS; i++)
    pthread_create(&tasks[i], NULL, add_many_times, &threads);
  for (int i = 0; i < ADDING_TASKS; i++)
    pthread_join(tasks[i], NULL);
  printf("%u\n", threads);
  chpl_gpu_finalize();
}

TEST(a_hot_kernels_variables_come_back_and_may_still_be_shared) {
  run_each_way("add_alone_and_then_together", "900\nafter the writes: 1\n3600\n");
}

/* ---- Arguments that go as parameters ---- */

TEST(a_variable_that_is_read_and_written_by_two_arguments_is_one) {
  uint64_t variable = 1, other = 2, *seen = zeroed_array(sizeof *seen);
  for (int is_same = 0; is_same < 2; is_same++) {
    void *cfg = chpl_gpu_init_kernel_cfg("write_then_read", 1, 1, 3, 0, 0, 2, HERE);
    chpl_gpu_arg_host_register(cfg, &variable, sizeof variable);
    chpl_gpu_arg_host_register(cfg, is_same ? &variable : &other, sizeof other);
    finish_launch(cfg, ARGUMENTS((void *)&seen));
    assert_int_equal(*(uint64_t *)fetch(seen, sizeof *seen), is_same ? 7 : 1);
  }
  assert_int_equal(other, 7);
}

TEST(a_config_that_is_launched_again_reads_its_variable_again) {
  uint64_t variable = 0, *cells = zeroed_array(2 * sizeof *cells), *seen = cells + 1;
  void *cfg = chpl_gpu_init_kernel_cfg("write_then_read", 1, 1, 3, 0, 0, 1, HERE);
  chpl_gpu_arg_host_register(cfg, &variable, sizeof variable);
  chpl_gpu_arg_pass(cfg, (void *)&cells);
  chpl_gpu_arg_pass(cfg, (void *)&seen);
  while (++variable < 4) {
    chpl_gpu_launch_kernel(cfg);
    assert_int_equal(*(uint64_t *)fetch(seen, sizeof *seen), variable);
  }
  chpl_gpu_deinit_kernel_cfg(cfg);
}

TEST(a_record_of_any_size_reaches_a_kernel_that_has_a_twin) {
  uint64_t *cells = zeroed_array(2 * sizeof *cells), *seen = cells + 1;
  for (size_t size = sizeof *seen; size < (size_t)2 * KIB; size += 1 + size / 4) {
    uint64_t *record = random_bytes(size);
    void *cfg = chpl_gpu_init_kernel_cfg("write_then_read", 1, 1, 3, 0, 0, 0, HERE);
    chpl_gpu_arg_offload(cfg, record, size);
    finish_launch(cfg, ARGUMENTS((void *)&cells, (void *)&seen));
    assert_int_equal(*(uint64_t *)fetch(seen, sizeof *seen), *record);
  }
}
