/* Starts this program again for each test, and judges how it ends. */
#include "tests/doubles/isolated.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77, SECONDS_PER_TEST = 120 };

static void *driver;
static size_t skips;

void *driver_symbol(const char *name) {
  return dlsym(driver, name);
}

bool driver_is_double(void) {
  return driver_symbol("gpu_double_calls") != NULL;
}

void skip_because(const char *reason) {
  printf("skipped: %s\n", reason);
  exit(SKIPPED);
}

void need_managed_memory(void) {
  const char *backing = getenv("CHPL_GPU_UNIFIED_BACKING");
  if (backing && strcasestr(backing, "mapped") && !driver_is_double())
    skip_because("CHPL_GPU_UNIFIED_BACKING=mapped keeps the tests away from managed memory");
}

static _Noreturn void become_test(const isolated_t *test, bool tolerant, FILE *log) {
  dup2(fileno(log), STDOUT_FILENO);
  dup2(fileno(log), STDERR_FILENO);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  alarm(SECONDS_PER_TEST);
  setenv("GPU_DOUBLE_TOLERANT", tolerant ? "1" : "0", 1);
  setenv("GPU_DOUBLE_LEAK_CHECK", "1", 1);
  char *rest = test->settings ? strdup(test->settings) : NULL;
  while (rest)
    putenv(strsep(&rest, " "));
  execl("/proc/self/exe", "test", test->name, (char *)NULL);
  _exit(EXIT_FAILURE);
}

static int run_child(const isolated_t *test, bool tolerant, char *output, size_t size) {
  FILE *log = tmpfile();
  assert_non_null(log);
  fflush(NULL);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0)
    become_test(test, tolerant, log);
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(fseek(log, 0, SEEK_SET), 0);
  output[fread(output, 1, size - 1, log)] = '\0';
  fclose(log);
  return status;
}

static void judge(void **state) {
  const isolated_t *test = *state;
  char output[8192] = "skipped: only a driver double can be set up so\n";
  int status = W_EXITCODE(SKIPPED, 0);
  if (driver_is_double() || !test->settings || !strstr(test->settings, "GPU_DOUBLE_"))
    status = run_child(test, test->violation != NULL, output, sizeof output);
  if (status != 0)
    fputs(output, stdout);
  if (status == W_EXITCODE(SKIPPED, 0)) {
    skips++;
    skip();
  }
  assert_int_equal(status, 0);
  if (test->violation && driver_is_double()) {
    status = run_child(test, false, output, sizeof output);
    assert_contains(output, "VIOLATION");
    assert_contains(output, test->violation);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
  }
}

static void run_here(void **state) {
  ((const isolated_t *)*state)->test();
}

int run_isolated(const char *driver_name, const isolated_t *tests, size_t count, char **argv) {
  driver = dlopen(driver_name, RTLD_NOW);
  if (!driver)
    skip_because(dlerror());
  struct CMUnitTest chosen[count];
  size_t chosen_count = 0;
  for (size_t i = 0; i < count; i++)
    if (!argv[1] || strcmp(argv[1], tests[i].name) == 0)
      chosen[chosen_count++] = (struct CMUnitTest){.name = tests[i].name,
                                                   .test_func = argv[1] ? run_here : judge,
                                                   .initial_state = (void *)&tests[i]};
  if (chosen_count == 0 || _cmocka_run_group_tests(driver_name, chosen, chosen_count, NULL, NULL))
    return EXIT_FAILURE;
  return skips == count ? SKIPPED : EXIT_SUCCESS;
}
