/* What kernels print, seen through a pipe. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/conformance/kernels/prints.h"
#include "tests/conformance/suite.h"

enum { SAMPLE = 65, PRINTERS = 3, LINES_EACH = 4096 };
static const char sample_text[] = "caf\303\251 at 100%d";

PROGRAM(print_on_the_host) {
  print_samples(SAMPLE, sample_text);
}

PROGRAM(print_from_kernels) {
  chpl_gpu_init();
  char *text = array_of(sample_text, sizeof sample_text);
  printf("host first\n");
  AND_WAIT(LAUNCH("print_formats", 1, 1, INT(SAMPLE), &text));
  printf("host between\n");
  finish_launch(chpl_gpu_init_kernel_cfg("print_as_chapel_does", 1, 1, 0, 0, 0, 0, HERE), NULL);
  (void)fetch(text, 1);
  printf("host last\n");
}

TEST(kernels_print_as_the_host_does_and_before_its_next_line) {
  char *wanted = NULL;
  assert_true(asprintf(&wanted,
                       "host first\n%shost between\n"
                       "write %%d\n0\none\n-1 2.5\n123\n1234\n12345\n123456\n1234567\n"
                       "123456780000000000\nticks 42\nhost last\n",
                       run_cleanly("print_on_the_host", NULL)) > 0);
  assert_string_equal(run_cleanly("print_from_kernels", NULL), release_later(wanted, free));
}

static void print_a_share(void *context, int k) {
  (void)context;
  for (int half = 0; half < 2; half++)
    LAUNCH("print_thread_number", LINES_EACH / 2, 128, INT64((2 * k + half) * LINES_EACH / 2));
  chpl_gpu_task_end();
}

PROGRAM(print_from_many_tasks) {
  chpl_gpu_init();
  run_threads(PRINTERS, print_a_share, NULL);
}

TEST(lines_from_many_threads_and_tasks_each_come_once_and_whole) {
  bool *seen = host_memory(PRINTERS * LINES_EACH * sizeof *seen);
  const char *line = run_cleanly("print_from_many_tasks", NULL);
  for (int i = 0; i < PRINTERS * LINES_EACH; i++) {
    char *rest = NULL;
    assert_memory_equal(line, "thread ", 7);
    long thread = strtol(line + 7, &rest, 10);
    assert_memory_equal(rest, " says hello\n", 12);
    assert_in_range(thread, 0, PRINTERS * LINES_EACH - 1);
    assert_false(seen[thread]);
    seen[thread] = true;
    line = rest + 12;
  }
  assert_string_equal(line, "");
}

enum { FLOOD_LINES = 600000 }; /* about three times what a print buffer holds */

static void check_a_flood(void) {
  FILE *text = tmpfile();
  assert_int_equal(dup2(fileno(text), STDOUT_FILENO), STDOUT_FILENO);
  AND_WAIT(LAUNCH("print_thread_number", FLOOD_LINES, 250, INT64(0)));
  assert_int_equal(fflush(stdout), 0);
  assert_int_equal(fseek(text, 0, SEEK_SET), 0);
  int64_t count = 0, sum = 0;
  for (char line[64]; fgets(line, sizeof line, text); count++)
    sum += strtol(line + strlen("thread "), NULL, 10);
  assert_int_equal(count, FLOOD_LINES);
  assert_int_equal(sum, count * (count - 1) / 2);
  assert_int_equal(fclose(text), 0);
}

PROGRAM(print_a_flood) {
  chpl_gpu_init();
  check_a_flood();
}

/* The handler is older than the runtime's, so it runs after that. */
PROGRAM(print_a_flood_at_exit) {
  chpl_gpu_init();
  assert_int_equal(atexit(check_a_flood), 0);
  AND_WAIT(LAUNCH("print_thread_number", 1, 1, INT64(0)));
  assert_int_equal(fflush(stdout), 0);
}

/* A flood takes seconds. */
static void skip_in_most_configurations(void) {
  skip_unless(!getenv("CHPL_GPU_LAUNCH") && !getenv("CHPL_GPU_TRACE"),
              "other configurations print a flood");
}

TEST(an_exit_handler_may_print_more_than_the_buffer_holds) {
  skip_in_most_configurations();
  skip_unless(backend_is("cpu"), "needs the CPU back end");
  assert_string_equal(run_cleanly("print_a_flood_at_exit", STRINGS(ON_CPU)),
                      "thread 0 says hello\n");
}

TEST(one_launch_may_print_more_than_its_buffer_holds) {
  skip_in_most_configurations();
  assert_string_equal(run_cleanly("print_a_flood", NULL), "");
}

static void *print_nothing_for_ever(void *has_begun) {
  char *text = array_of("", 1);
  for (;; *(atomic_bool *)has_begun = true)
    LAUNCH("print_text", 1, 1, (void *)&text);
  return NULL;
}

PROGRAM(return_beside_a_printing_thread) {
  static atomic_bool has_begun;
  pthread_t thread;
  chpl_gpu_init();
  assert_int_equal(pthread_create(&thread, NULL, print_nothing_for_ever, &has_begun), 0);
  assert_int_equal(pthread_detach(thread), 0);
  while (!has_begun)
    sched_yield();
}

TEST(the_exit_ends_while_another_thread_launches_kernels_that_print) {
  skip_in_most_configurations();
  for (int run = 0; run < 8; run++)
    assert_string_equal(run_cleanly("return_beside_a_printing_thread", STRINGS(ON_CPU)), "");
}

PROGRAM(print_too_much_at_once) {
  enum { LETTERS = 2 * MIB };
  chpl_gpu_init();
  char *text = memset(host_memory(LETTERS + 1), 'x', LETTERS);
  AND_WAIT(LAUNCH_AT_SITE("print_text", 1, 1, &(char *){array_of(text, LETTERS + 1)}));
}

/* One thread of a GPU would take seconds to measure the text. */
TEST(text_that_finds_no_room_is_an_error) {
  outcome_t outcome = run_program("print_too_much_at_once", STRINGS(ON_CPU));
  assert_mentions(outcome.err, STRINGS("error", "no room", SITE_FILE));
  assert_int_equal(outcome.status, 1);
}
