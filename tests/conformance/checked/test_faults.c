/* What checked mode catches by a fault, which ends the process, and the faults that it passes on.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/conformance/checked/checked.h"

static void assert_dies(const char *program, const char *const *settings,
                        const char *const *facts) {
  outcome_t outcome = run_program(program, settings);
  assert_mentions(outcome.err, facts);
  assert_int_equal(outcome.status, 1);
}

static volatile char *poked_block(chpl_gpu_ptr_kind_t kind) {
  chpl_gpu_init();
  void *block = block_of(kind, 5000);
  AND_WAIT(chpl_gpu_memset(block, 0, 5000));
  LAUNCH_AT_SITE("poke", 1, 1, (void *)&block, INT64(4999));
  return block;
}

PROGRAM(read_device_memory) {
  volatile char *block = poked_block(CHPL_GPU_PTR_DEVICE);
  chpl_gpu_task_fence();
  (void)block[4999];
}

TEST(checked_the_host_cannot_touch_device_memory) {
  need_one_configuration();
  int key = pkey_alloc(0, 0);
  pkey_free(key);
  skip_unless(backend_is("cpu") || on_nvidia_hardware() || key >= 0,
              "a double needs protection keys to close device memory");
  assert_dies("read_device_memory", STRINGS(CHECKED),
              STRINGS("host code touched byte 4999", "device block", ALLOCATED_AT, LAUNCHED_AT));
}

/* The launch is behind another, so that on a GPU too it has not ended. */
static volatile int *block_of_late_launch(void) {
  chpl_gpu_init();
  int *block = memset(block_of(CHPL_GPU_PTR_UNIFIED, 64), 0, 64);
  int *other = block_of(CHPL_GPU_PTR_DEVICE, 4);
  AND_WAIT(LAUNCH("store_later", 1, 1, (void *)&other, INT(1), INT64(0)));
  AND_WAIT(LAUNCH("poke", 1, 1, (void *)&other, INT64(0)));
  if (!backend_is("cpu"))
    LAUNCH("store_later", 1, 1, (void *)&other, INT(1), INT64(ticks_in(200)));
  LAUNCH_AT_SITE("poke", 1, 1, (void *)&block, INT64(8));
  return block;
}

PROGRAM(write_before_the_wait) {
  block_of_late_launch()[1] = 0;
}

PROGRAM(read_and_never_wait) {
  printf("%d\n", block_of_late_launch()[2]);
}

TEST(checked_the_host_cannot_race_with_a_launch) {
  need_one_configuration();
  skip_unless(backend_is("cpu") || on_nvidia_hardware(),
              "a double takes the faults of a process while its kernels run");
  assert_dies("write_before_the_wait", STRINGS(CHECKED),
              STRINGS("host code wrote byte 4", "unified block", ALLOCATED_AT, LAUNCHED_AT));
  assert_dies("read_and_never_wait", STRINGS(CHECKED),
              STRINGS("host code read byte 8", ALLOCATED_AT, LAUNCHED_AT));
}

/* A system call shows that the block is closed, with no fault for a double to take. */
PROGRAM(launch_on_the_second_share_of_the_devices) {
  assert_ok(chpl_gpu_share_devices(1, 2));
  chpl_gpu_init();
  void *block = block_of(CHPL_GPU_PTR_UNIFIED, 64);
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  AND_WAIT(LAUNCH("poke", 1, 1, (void *)&block, INT64(0)));
  gate_t *gate = new_gate();
  launch_gated(gate);
  LAUNCH("poke", 1, 1, (void *)&block, INT64(0));
  printf("%zd\n", write(ends[1], block, 1));
  AND_WAIT(open_gate(gate));
}

TEST(checked_blocks_are_watched_on_any_share_of_the_devices) {
  need_one_configuration();
  skip_unless(backend_is("nvidia") && !on_gpu_hardware(), "needs the double of NVIDIA's driver");
  assert_string_equal(run_cleanly("launch_on_the_second_share_of_the_devices",
                                  STRINGS(CHECKED, "GPU_DOUBLE_DEVICES=2")),
                      "-1\n");
}

static void write_first_byte(void *block, int k) {
  *(volatile char *)block = (char)k;
}

PROGRAM(write_from_a_plain_thread) {
  run_threads(1, write_first_byte, (void *)poked_block(CHPL_GPU_PTR_UNIFIED));
}

PROGRAM(follow_a_stored_pointer_to_a_freed_block) {
  chpl_gpu_init();
  void **stored = (void **)block_of(CHPL_GPU_PTR_PINNED, sizeof *stored);
  *stored = block_of(CHPL_GPU_PTR_DEVICE, 64);
  chpl_gpu_mem_free(*stored, HERE);
  AND_WAIT(LAUNCH_AT_SITE("poke_first", 1, 1, (void *)&stored, INT64(3)));
}

TEST(checked_the_cpu_sees_other_threads_and_stored_pointers) {
  need_one_configuration();
  assert_dies("write_from_a_plain_thread", STRINGS(ON_CPU, CHECKED),
              STRINGS("host code wrote byte 0", ALLOCATED_AT, LAUNCHED_AT));
  assert_dies("follow_a_stored_pointer_to_a_freed_block", STRINGS(ON_CPU, CHECKED),
              STRINGS("touched byte 3", "freed device block", ALLOCATED_AT, LAUNCHED_AT));
}

static char *closed_page(void) {
  return mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

PROGRAM(poke_a_closed_page) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  (void)signal(SIGSEGV, SIG_DFL);
  chpl_gpu_init();
  char *block = block_of(CHPL_GPU_PTR_DEVICE, 1);
  AND_WAIT(LAUNCH_AT_SITE("poke", 1, 1, (void *)&block, INT64(closed_page() - block)));
}

TEST(checked_a_kernels_wild_fault_is_named_and_stays_a_fault) {
  need_one_configuration();
  outcome_t outcome = run_program("poke_a_closed_page", STRINGS(ON_CPU, CHECKED));
  assert_mentions(outcome.err, STRINGS("'poke'", LAUNCHED_AT, "faulted"));
  assert_int_equal(outcome.status, 128 + SIGSEGV);
}

static struct sigaction before_second;
static volatile sig_atomic_t first_calls, second_calls;

static void open_page(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)context;
  first_calls++;
  mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
}

static void pass_back(int signal, siginfo_t *info, void *context) {
  second_calls++;
  before_second.sa_sigaction(signal, info, context);
}

/* One handler is older than ours, and one newer. Neither hears of checked mode's own faults. */
PROGRAM(handle_faults_of_its_own) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_page, .sa_flags = SA_SIGINFO}, NULL);
  (void)poked_block(CHPL_GPU_PTR_DEVICE);
  write_first_byte(closed_page(), 1);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = pass_back, .sa_flags = SA_SIGINFO},
            &before_second);
  chpl_gpu_task_fence();
  write_first_byte(closed_page(), 1);
  write_first_byte(closed_page(), 1);
  printf("%d %d\n", first_calls, second_calls);
  (void)fflush(stdout);
  write_first_byte((void *)poked_block(CHPL_GPU_PTR_DEVICE), 1);
}

TEST(checked_other_faults_reach_the_programs_handlers) {
  need_one_configuration();
  outcome_t outcome = run_program("handle_faults_of_its_own", STRINGS(ON_CPU, CHECKED));
  assert_string_equal(outcome.out, "3 2\n");
  assert_mentions(outcome.err, STRINGS("host code touched", ALLOCATED_AT));
}

PROGRAM(allocate_more_blocks_than_are_guarded) {
  chpl_gpu_init();
  void *last = NULL;
  for (int i = 0; i <= 24000; i++)
    last = block_of(CHPL_GPU_PTR_DEVICE, 1);
  AND_WAIT(LAUNCH_AT_SITE("poke", 1, 1, (void *)&last, INT64(1)));
}

TEST(checked_blocks_past_the_limit_get_a_warning_and_red_zones) {
  need_one_configuration();
  skip_unless(backend_is("cpu"), "is tried with the CPU's configurations");
  assert_dies("allocate_more_blocks_than_are_guarded", STRINGS(ON_CPU, CHECKED),
              STRINGS("warning", "24000", "past the end"));
}
