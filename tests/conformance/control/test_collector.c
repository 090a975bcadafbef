/* What a garbage collector needs: a free for any thread, and a chance before out-of-memory. */
#include <signal.h>
#include <sys/time.h>

#include "tests/conformance/memory/pool.h"

enum { SIZE = 4 * KIB };

typedef struct {
  int *cell;
  bool was_reused;
} finalizer_t;

/* Queues a kernel that reads 42 from a block once its gate is opened. */
static void start_reader(gate_t *gate, int *cell, int *seen) {
  LAUNCH("read_after_flag", 1, 1, &(int *){&gate->open}, &cell, &seen,
         INT64(ticks_in(PATIENCE_MS)));
}

static int *new_cell(void) {
  int *cell = NEW(DEVICE, SIZE);
  store(cell, INT(42), sizeof *cell);
  return cell;
}

/* Loads the reader's image first, since that may wait for running kernels. */
static gate_t *shut_gate(void) {
  gate_t *gate = new_gate();
  assert_ok(chpl_gpu_kernel_pick_block(chpl_gpu_get_kernel(NULL, "read_after_flag"),
                                       (int64_t[]){1, 1, 1}, (int[3]){0}, HERE));
  chpl_gpu_set_task_sync(false);
  return gate;
}

/* Frees as a finalizer would, and then looks for the block among new ones. */
static void finalize_and_reuse(void *context, int k) {
  (void)k;
  finalizer_t *finalizer = context;
  chpl_gpu_mem_free_deferred(finalizer->cell);
  void *blocks[8];
  for (size_t i = 0; i < COUNT(blocks); i++)
    finalizer->was_reused |= (blocks[i] = NEW(DEVICE, SIZE)) == finalizer->cell;
  for (size_t i = 0; i < COUNT(blocks); i++)
    chpl_gpu_mem_free(blocks[i], HERE);
}

static void assert_block_outlasts_its_reader(gate_t *gate, int *cell, int *seen, uint64_t in_use) {
  finalizer_t finalizer = {.cell = cell};
  start_reader(gate, cell, seen);
  run_threads(1, finalize_and_reuse, &finalizer);
  open_gate(gate);
  chpl_gpu_task_fence();
  assert_false(finalizer.was_reused);
  assert_int_equal(*seen, 42);
  assert_int_equal(STAT(IN_USE), in_use);
}

static void skip_if_frees_wait(void) {
  const char *check = getenv("CHPL_GPU_CHECK");
  skip_unless(!check || mentions(check, "off"),
              "checked mode allocates and frees by the driver, which waits");
}

TEST(deferred_free_follows_another_tasks_queued_kernel) {
  skip_if_frees_wait();
  gate_t *gate = shut_gate();
  int *seen = pinned_memory(sizeof *seen);
  uint64_t in_use = STAT(IN_USE);
  assert_block_outlasts_its_reader(gate, new_cell(), seen, in_use);
}

TEST(deferred_free_follows_more_streams_than_the_pool_tracks) {
  enum { STREAMS = 20 };
  skip_if_frees_wait();
  gate_t *gate = shut_gate();
  int *seen = pinned_memory((STREAMS + 1) * sizeof *seen);
  uint64_t in_use = STAT(IN_USE);
  int *cell = new_cell();
  for (int i = 1; i <= STREAMS; i++) {
    chpl_gpu_set_stream(scratch_stream());
    start_reader(gate, cell, seen + i);
  }
  chpl_gpu_set_stream(NULL);
  assert_block_outlasts_its_reader(gate, cell, seen, in_use);
  for (int i = 1; i <= STREAMS; i++)
    assert_int_equal(seen[i], 42);
}

TEST(deferred_free_is_legal_while_recording) {
  int *array = zeroed_array(sizeof *array);
  uint64_t in_use = STAT(IN_USE);
  void *block = NEW(DEVICE, SIZE);
  assert_ok(chpl_gpu_record_begin(HERE));
  chpl_gpu_mem_free_deferred(block);
  chpl_gpu_mem_free_deferred(NULL);
  LAUNCH("add_to_each", 1, 1, &array, INT(5), INT64(1));
  void *recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  assert_ok(chpl_gpu_replay(recording, HERE));
  assert_int_equal(load_int(array), 5);
  assert_int_equal(STAT(IN_USE), in_use);
}

/* ---- In processes of their own, with hooks ---- */

enum { BLOCKS = 3000, THREADS = 4, LIMIT = 8 * MIB };
static void *garbage[BLOCKS];
static _Atomic int tracked, next_garbage;
static int warnings, attempts;

static void track_alloc(void *block, size_t size, chpl_mem_descInt_t label, int32_t ln,
                        int32_t fn) {
  (void)block, (void)size, (void)label, (void)ln, (void)fn;
  tracked++;
}

static void track_free(void *block, int32_t ln, int32_t fn) {
  (void)block, (void)ln, (void)fn;
  tracked--;
}

static void count_warning(const char *message) {
  warnings += mentions(message, "free_deferred");
}

static void start_with(bool (*out_of_memory)(int device, size_t size, int attempt)) {
  assert_ok(chpl_gpu_set_hooks(&(chpl_gpu_hooks_t){.size = sizeof(chpl_gpu_hooks_t),
                                                   .track_alloc = track_alloc,
                                                   .track_free = track_free,
                                                   .warn = count_warning,
                                                   .out_of_memory = out_of_memory}));
  chpl_gpu_init();
  watch_for_errors();
}

static bool drop_one(void) {
  int index = next_garbage++;
  if (index < BLOCKS)
    chpl_gpu_mem_free_deferred(garbage[index]);
  return index < BLOCKS;
}

static void drop_on_signal(int signal) {
  (void)signal;
  drop_one();
}

static void drop_and_allocate(void *context, int k) {
  (void)context;
  while (drop_one())
    if (k % 2)
      chpl_gpu_mem_free_deferred(NEW(DEVICE, 64));
}

static void make_garbage(void) {
  for (int i = 0; i < BLOCKS; i++)
    garbage[i] = NEW(DEVICE, 64);
  next_garbage = 0;
}

/* A signal stops a thread anywhere, as a collector does, with any of the runtime's locks held. */
PROGRAM(defer_from_threads_and_signals) {
  start_with(NULL);
  make_garbage();
  run_threads(THREADS, drop_and_allocate, NULL);
  make_garbage();
  assert_int_equal(
      sigaction(SIGALRM, &(struct sigaction){.sa_handler = drop_on_signal, .sa_flags = SA_RESTART},
                NULL),
      0);
  assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL), 0);
  while (next_garbage < 100)
    chpl_gpu_mem_free_deferred(NEW(DEVICE, 64));
  assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
  drop_and_allocate(NULL, 0);
  assert_int_equal(STAT(IN_USE), 0);
  assert_int_equal(tracked, 0);
  assert_int_equal(warnings, 0);
}

TEST(deferred_frees_from_threads_and_signal_handlers_are_each_done_once) {
  run_cleanly("defer_from_threads_and_signals",
              STRINGS(ON_CPU, "CHPL_GPU_CHECK", "CHPL_GPU_POOL=on"));
}

PROGRAM(defer_wrongly_and_late) {
  chpl_gpu_mem_free_deferred(garbage);
  start_with(NULL);
  char *twice = NEW(DEVICE, SIZE), *kept = NEW(PINNED, SIZE), *last = NEW(DEVICE, SIZE);
  chpl_gpu_mem_free_deferred(twice);
  chpl_gpu_mem_free_deferred(twice);
  chpl_gpu_mem_free_deferred(kept + 1);
  chpl_gpu_mem_free_deferred(garbage);
  assert_int_equal(STAT(IN_USE), SIZE);
  assert_int_equal(warnings, 3);
  assert_int_equal(chpl_gpu_get_alloc_size(kept), SIZE);
  chpl_gpu_mem_free_deferred(last);
  chpl_gpu_finalize();
  assert_int_equal(tracked, 1);
  chpl_gpu_mem_free_deferred(kept);
  chpl_gpu_init();
  assert_int_equal(chpl_gpu_get_alloc_size(NEW(PINNED, SIZE)), SIZE);
  assert_int_equal(tracked, 2);
  assert_int_equal(warnings, 3);
  chpl_gpu_mem_free_deferred(NEW(DEVICE, SIZE));
}

TEST(deferred_free_warns_of_a_wrong_block_and_does_nothing_after_finalize) {
  outcome_t outcome = run_program("defer_wrongly_and_late", STRINGS("CHPL_GPU_MEM_REPORT=on"));
  assert_int_equal(outcome.status, 0);
  assert_true(mentions(outcome.err, "device and unified memory not freed: 0 bytes"));
  assert_false(mentions(outcome.err, "device and unified memory not freed: 4096 bytes"));
}

/* Each attempt frees one block, and the first has nothing to free yet. */
static bool collect(int device, size_t size, int attempt) {
  assert_int_equal(device, 0);
  assert_in_range(size, LIMIT / 2, 2 * LIMIT);
  assert_int_equal(attempt, attempts++);
  assert_null(NEW(DEVICE, (size_t)4 * LIMIT)); /* which neither raises nor comes back here */
  if (attempt % 2)
    chpl_gpu_mem_free_deferred(garbage[attempt]);
  else
    chpl_gpu_mem_free(garbage[attempt], HERE);
  garbage[attempt] = NULL;
  return size != LIMIT + 1;
}

static void fill_memory(void) {
  chpl_gpu_mem_trim();
  for (int i = 1; i <= 2; i++)
    garbage[i] = NEW(DEVICE, LIMIT / 2);
  attempts = 0;
}

PROGRAM(collect_before_running_out) {
  start_with(collect);
  fill_memory();
  chpl_gpu_mem_free(NEW(DEVICE, LIMIT), HERE);
  assert_int_equal(attempts, 3);
  fill_memory();
  assert_ok(chpl_gpu_mem_reserve(0, LIMIT / 2));
  assert_int_equal(attempts, 2);

  attempts = 0;
  chpl_gpu_mem_free_deferred(garbage[2]);
  garbage[2] = NULL;
  chpl_gpu_mem_free(NEW(DEVICE, LIMIT), HERE);
  assert_int_equal(attempts, 0);

  for (size_t size = LIMIT + 1; size <= LIMIT + 2; size++) {
    attempts = 0;
    assert_raises_at_site(chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, size, 0, SITE), OUT_OF_MEMORY,
                          number((int64_t)size), "CHPL_GPU_MEM_LIMIT");
    assert_int_equal(attempts, size == LIMIT + 1 ? 1 : 16);
  }
  assert_int_equal(tracked, 0);
}

TEST(a_collector_runs_before_out_of_memory_is_reported) {
  run_cleanly("collect_before_running_out",
              STRINGS("CHPL_GPU_MEM_LIMIT=8M", "CHPL_GPU_CHECK", "CHPL_GPU_POOL=on",
                      "CHPL_GPU_MEM_STRATEGY=array_on_device"));
}
