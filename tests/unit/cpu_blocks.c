/* Grids on the CPU back end: which blocks run, with what, and on which stacks. */
#include "gpu/cpu/device_limits.h"
#include "gpu/cpu/sanitizers.h"
#include "gpu/system_files.h"
#include "tests/unit/cpu_support.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  shape_t grid;
  uint32_t halting; /* every block whose number is a multiple of this, unless it is 0 */
  unsigned char runs[64 * 16 * 8], ends[64 * 16 * 8];
} tally_t;

static void tally(const void *parameters, cpu_thread_t *self) {
  tally_t *t = data_of(parameters);
  uint32_t block = (self->block[2] * t->grid.y + self->block[1]) * t->grid.x + self->block[0];
  t->runs[block]++;
  if (t->halting && block % t->halting == 0)
    self->services->stop_block(self);
  t->ends[block]++;
}

static void every_block_runs_once_and_halts_alone(void **state) {
  (void)state;
  uint64_t seed = 1;
  gpu_function_t function = loop_kernel(tally);
  for (uint32_t round = 0; round < 200; round++) {
    tally_t t = {.grid = {1 + random_below(&seed, 64), 1 + random_below(&seed, 1 + round % 16),
                          1 + random_below(&seed, 1 + round % 7)}};
    uint32_t blocks = t.grid.x * t.grid.y * t.grid.z;
    t.halting = round % 4 ? 0 : 1 + blocks / 9;
    function.block_cost = random_below(&seed, 3); /* unknown, or too low */
    run(&function, t.grid, (shape_t){.x = 256}, &t);
    for (uint32_t block = 0; block < COUNT(t.runs); block++) {
      assert_int_equal(t.runs[block], block < blocks);
      assert_int_equal(t.ends[block], block < blocks && !(t.halting && block % t.halting == 0));
    }
  }
}

static void follow_previous_block(const void *parameters, cpu_thread_t *self) {
  atomic_uint *done = data_of(parameters);
  if (await_value(done, self->block[0]))
    ++*done;
}

static void a_block_may_wait_for_lower_ones(void **state) {
  (void)state;
  gpu_function_t function = loop_kernel(follow_previous_block);
  atomic_uint done = 0;
  run(&function, (shape_t){.x = 500}, (shape_t){0}, &done);
  assert_int_equal(done, 500);
}

static void meet_other_blocks(const void *parameters, cpu_thread_t *self) {
  (void)self;
  atomic_uint *counts = data_of(parameters);
  counts[0]++;
  counts[1] += await_value(&counts[0], 5);
}

static void a_grid_gets_every_core(void **state) {
  (void)state;
  gpu_function_t function = loop_kernel(meet_other_blocks);
  atomic_uint counts[2] = {0};
  run(&function, (shape_t){.x = 5}, (shape_t){0}, counts);
  assert_int_equal(counts[1], 5);
}

enum { STATIC_BYTES = 1001, DYNAMIC_BYTES = CPU_MAX_SHARED_BYTES - STATIC_BYTES };

static void fill_shared(const void *parameters, cpu_thread_t *self) {
  char mark = (char)self->block[0];
  memset(self->static_shared, mark, STATIC_BYTES);
  memset(self->dynamic_shared, ~mark, DYNAMIC_BYTES);
  uintptr_t addresses =
      (uintptr_t)self->static_shared | (uintptr_t)self->dynamic_shared | (uintptr_t)parameters;
  *(atomic_uint *)data_of(parameters) +=
      addresses % 128 == 0 && self->static_shared[STATIC_BYTES - 1] == mark &&
      self->dynamic_shared[0] == (char)~mark && self->block_dim[1] == 3 && self->warp_size == 32;
}

static void blocks_have_all_their_shared_memory(void **state) {
  (void)state;
  gpu_function_t function = loop_kernel(fill_shared);
  function.static_shared = STATIC_BYTES;
  atomic_uint right = 0, *parameter = &right;
  OK(cpu.submit(stream, &(command_t){COMMAND_LAUNCH, .launch = {.function = &function,
                                                                .grid = {100, 1, 1},
                                                                .block = {2, 3, 4},
                                                                .dynamic_shared = DYNAMIC_BYTES,
                                                                .params = (void *)&parameter,
                                                                .param_bytes = sizeof parameter}}));
  OK(cpu.stream_wait(stream));
  assert_int_equal(right, 100);
}

int __asan_address_is_poisoned(const volatile void *address) __attribute__((weak));

static bool has_exact_bounds(const char *start, size_t size) {
  return __asan_address_is_poisoned(start - 1) && !__asan_address_is_poisoned(start) &&
         !__asan_address_is_poisoned(start + size - 1) && __asan_address_is_poisoned(start + size);
}

static void probe_shared(const void *parameters, cpu_thread_t *self) {
  *(bool *)data_of(parameters) = has_exact_bounds(self->static_shared, STATIC_BYTES) &&
                                 __asan_address_is_poisoned(self->dynamic_shared);
}

static void asan_knows_the_bounds_of_blocks_and_shared_memory(void **state) {
  (void)state;
  if (!__asan_address_is_poisoned)
    skip_because("this build has no ASan");
  void *block;
  OK(cpu.alloc(0, GPU_MEMORY_DEVICE, 77, &block));
  assert_true(has_exact_bounds(block, 77));
  cpu.free(0, GPU_MEMORY_DEVICE, block);
  gpu_function_t function = loop_kernel(probe_shared);
  function.static_shared = STATIC_BYTES;
  bool exact = false;
  run(&function, (shape_t){0}, (shape_t){0}, &exact);
  assert_true(exact);
}

static void add_a_little(const void *parameters, cpu_thread_t *self) {
  (void)self;
  *(volatile double *)data_of(parameters) += 0x1p-80;
}

static void kernels_round_to_nearest_whoever_runs_them(void **state) {
  (void)state;
  gpu_function_t function = loop_kernel(add_a_little);
  double in_kernel = 1, on_host = 1, *parameter = &on_host;
  fesetround(FE_UPWARD);
  run(&function, (shape_t){0}, (shape_t){0}, &in_kernel);
  add_a_little((const void *)&parameter, NULL);
  fesetround(FE_TONEAREST);
  assert_true(in_kernel == 1 && on_host > 1);
}

static void use_large_locals(const void *parameters, cpu_thread_t *self) {
  volatile uint32_t locals[CPU_MAX_LOCAL_BYTES / sizeof(uint32_t)];
  uint32_t thread = thread_of(self);
  locals[0] = locals[COUNT(locals) - 1] = thread;
  self->services->barrier(self);
  *(atomic_uint *)data_of(parameters) += locals[0] == thread && locals[COUNT(locals) - 1] == thread;
}

static void each_thread_has_the_stated_stack(void **state) {
  (void)state;
  gpu_function_t function = fiber_kernel(use_large_locals, 32);
  atomic_uint right = 0;
  run(&function, (shape_t){0}, (shape_t){.x = 70}, &right);
  assert_int_equal(right, 70);
}

/* Goes past the end of a thread's stack as a probe does, with one zero in each page. */
__attribute__((no_sanitize("address"))) static void overflow(const void *parameters,
                                                             cpu_thread_t *self) {
  (void)parameters;
  if (thread_of(self) == self->block_dim[0] - 1) {
    volatile char *frame = __builtin_frame_address(0);
    for (ptrdiff_t depth = 4096; depth < CPU_MAX_LOCAL_BYTES + (128 << 10) - 4096; depth += 4096)
      frame[-depth] = 0;
  }
}

static void do_nothing(const void *parameters, cpu_thread_t *self) {
  (void)parameters, (void)self;
}

static void overflow_on_a_new_stream(void) {
  gpu_function_t function = fiber_kernel(overflow, 32);
  OK(cpu.stream_create(0, &stream));
  run(&function, (shape_t){0}, (shape_t){.x = 2}, NULL);
}

static void overflow_on_old_linux(void) {
  old_linux = true;
  start_cpu(1);
  overflow_on_a_new_stream();
}

static void overflow_after_many_streams(void) {
  old_linux = true;
  start_cpu(1);
  gpu_function_t function = fiber_kernel(do_nothing, 32);
  for (int streams = 0; streams < 9; streams++) {
    OK(cpu.stream_create(0, &stream));
    run(&function, (shape_t){0}, (shape_t){.x = 1024}, NULL);
  }
  function.entry = overflow; /* this stream has had to give its guards up */
  run(&function, (shape_t){0}, (shape_t){.x = 1024}, NULL);
}

static void overflow_on_this_linux(void) {
  start_cpu(1);
  overflow_on_a_new_stream();
}

static void assert_killed(void (*body)(void), int signal) {
  int status = status_of_child(body);
  assert_true(WIFSIGNALED(status));
  assert_int_equal(WTERMSIG(status), signal);
}

static void an_overflow_faults(void **state) {
  (void)state;
  assert_killed(overflow_on_old_linux, SIGSEGV);
}

static void an_overflow_faults_with_this_systems_guards(void **state) {
  (void)state;
  if (madvise(NULL, 0, -1) == 0)
    skip_because("madvise accepts anything here, as under qemu-user");
  assert_killed(overflow_on_this_linux, SIGSEGV);
}

static void an_overflow_faults_when_guards_are_scarce(void **state) {
  (void)state;
  if (tsan_create_fiber)
    skip_because("TSan cannot follow so many fibers");
  assert_killed(overflow_after_many_streams, SIGSEGV);
}

/* ---- Guards that take mappings ---- */

enum { USUAL_MAPPINGS = 65530 };

static void need_scarce_mappings(void) {
  if (asan_poison || tsan_create_fiber)
    skip_because("a sanitizer needs mappings of its own for each fiber");
  if (chg_read_number("/proc/sys/vm/max_map_count", "", 0) != USUAL_MAPPINGS)
    skip_because("vm.max_map_count is not 65530");
}

static int count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  int lines = 0;
  for (int c; (c = getc_unlocked(maps)) != EOF;)
    lines += c == '\n';
  fclose(maps);
  return lines;
}

/* Counts the last thread of each block, if the page below its stack cannot be read. */
static void count_guarded(const void *parameters, cpu_thread_t *self) {
  const char *frame = __builtin_frame_address(0);
  if (thread_of(self) != self->block_dim[0] - 1)
    return;
  usleep(5000); /* so that blocks and streams overlap */
  if (access(frame - CPU_MAX_LOCAL_BYTES - (96 << 10), F_OK) != 0 && errno == EFAULT)
    ++*(atomic_uint *)data_of(parameters);
}

/* Guards for all these threads would take more mappings than the process has. */
static void many_streams_and_cores_share_the_guards(void **state) {
  (void)state;
  need_scarce_mappings();
  enum { STREAMS = 14, CORES = 22, BLOCKS = 4 };
  old_linux = true;
  start_cpu(CORES);
  gpu_function_t function = fiber_kernel(count_guarded, 32);
  gpu_stream_t *streams[STREAMS];
  atomic_uint guarded = 0;
  for (int i = 0; i < STREAMS; i++) {
    OK(cpu.stream_create(0, &streams[i]));
    OK(launch(streams[i], &function, (shape_t){.x = BLOCKS}, (shape_t){.x = 1024}, &guarded));
  }
  assert_true(await_value(&guarded, STREAMS * BLOCKS));
  for (int i = 0; i < STREAMS; i++)
    OK(cpu.stream_wait(streams[i]));
  assert_in_range(count_mappings(), 0, USUAL_MAPPINGS * 2 / 3);
  for (int i = 0; i < STREAMS; i++)
    cpu.stream_destroy(streams[i]);
  stop_cpu();
  old_linux = false;
}

static void launch_with_no_mappings_left(void) {
  old_linux = true;
  start_cpu(1);
  gpu_function_t function = fiber_kernel(do_nothing, 32);
  run(&function, (shape_t){0}, (shape_t){.x = 1}, NULL);
  size_t pair = 2 * (size_t)getpagesize(), size = USUAL_MAPPINGS * pair;
  char *pages = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (char *page = pages; mprotect(page, pair / 2, PROT_READ) == 0;)
    page += pair;
  launch_mailbox_t mailbox = {0};
  launch_state_t given = {.control = &(launch_control_t){0}, .mailbox = &mailbox};
  OK(cpu.submit(stream, &(command_t){COMMAND_LAUNCH, .launch = {.function = &function,
                                                                .grid = {1, 1, 1},
                                                                .block = {64, 1, 1},
                                                                .params = &given,
                                                                .param_bytes = sizeof given}}));
  OK(cpu.stream_wait(stream));
  munmap(pages, size);
  atomic_uint guarded = 0;
  function.entry = count_guarded;
  run(&function, (shape_t){0}, (shape_t){.x = 64}, &guarded);
  _exit(mailbox.halted && strstr(mailbox.message, "vm.max_map_count") && guarded == 1 ? 0 : 1);
}

static void a_launch_that_can_have_no_guards_halts(void **state) {
  (void)state;
  need_scarce_mappings();
  assert_int_equal(status_of_child(launch_with_no_mappings_left), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_overflow_faults),
      cmocka_unit_test(an_overflow_faults_with_this_systems_guards),
      cmocka_unit_test(an_overflow_faults_when_guards_are_scarce),
      cmocka_unit_test(a_launch_that_can_have_no_guards_halts),
      cmocka_unit_test(many_streams_and_cores_share_the_guards),
      ON_ONE_CORE(every_block_runs_once_and_halts_alone),
      ON_MANY_CORES(every_block_runs_once_and_halts_alone),
      ON_ONE_CORE(a_block_may_wait_for_lower_ones),
      ON_MANY_CORES(a_block_may_wait_for_lower_ones),
      ON_MANY_CORES(a_grid_gets_every_core),
      ON_MANY_CORES(blocks_have_all_their_shared_memory),
      ON_ONE_CORE(asan_knows_the_bounds_of_blocks_and_shared_memory),
      ON_ONE_CORE(kernels_round_to_nearest_whoever_runs_them),
      ON_ONE_CORE(each_thread_has_the_stated_stack),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
