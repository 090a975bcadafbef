/* The suite's entry point.
 *   conformance [PATTERN]       runs the tests, or those whose names match, as the environment says
 *   conformance --probe         prints the back end's name, or fails if it cannot start
 *   conformance --has-unified-memory     exits with 77 if the device refuses it
 *   conformance --program NAME  is a fresh process that a test asked for */
#include <fnmatch.h>

#include "tests/conformance/host.h"

typedef struct {
  role_t role;
  const char *name;
  void (*body)(void);
} entry_t;

enum { MAX_ENTRIES = 1024, EXIT_SKIP = 77 };
static entry_t entries[MAX_ENTRIES];
static size_t entry_count;
static const char *running;
static bool sync_setting;

void enrol(role_t role, const char *name, void (*body)(void)) {
  if (entry_count == MAX_ENTRIES)
    abort();
  entries[entry_count++] = (entry_t){role, name, body};
}

bool backend_is(const char *name) {
  return strcmp(chpl_gpu_backend_name(), name) == 0;
}

bool on_gpu_hardware(void) {
  char *name = NULL;
  chpl_gpu_name(0, &name);
  bool real = !backend_is("cpu") && !mentions(name, "double");
  free(name);
  return real;
}

bool on_nvidia_hardware(void) {
  return backend_is("nvidia") && on_gpu_hardware();
}

void skip_unless(bool condition, const char *reason) {
  if (condition)
    return;
  print_message("# skipped %s: %s\n", running, reason);
  skip();
}

void need_two_devices(void) {
  skip_unless(chpl_gpu_num_devices >= 2, "needs two devices");
}

void need_nvidia_driver(void) {
  skip_unless(backend_is("nvidia"), "needs the NVIDIA back end");
}

void need_nvidia_hardware(void) {
  skip_unless(on_nvidia_hardware(), "needs NVIDIA hardware");
}

static void run_entry(void **state) {
  const entry_t *entry = *state;
  running = entry->name;
  seed_random(entry->name);
  watch_for_errors();
  entry->body();
  chpl_gpu_task_fence();
  release_scratch();
  assert_int_equal(take_stray_errors(), 0);
}

/* Keeps what a failed test left behind from failing the next. */
static int tidy_up(void **state) {
  (void)state;
  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_task_end();
  release_scratch();
  chpl_gpu_pop_error_handler();
  chpl_gpu_stopDiagnosticsHere(0, 0);
  chpl_gpu_stopVerboseHere(0, 0);
  chpl_gpu_sync_with_host = sync_setting;
  chpl_gpu_use_stream_per_task = true;
  (void)chpl_gpu_last_error();
  (void)take_stray_errors();
  return 0;
}

static int run_group(role_t role, const char *pattern) {
  static struct CMUnitTest tests[MAX_ENTRIES];
  size_t count = 0;
  for (entry_t *entry = entries; entry < entries + entry_count; entry++)
    if (entry->role == role && fnmatch(pattern, entry->name, 0) == 0)
      tests[count++] = (struct CMUnitTest){entry->name, run_entry, NULL, tidy_up, entry};
  if (count == 0)
    return 0;
  if (role == ROLE_HOSTED_TEST)
    become_host();
  chpl_gpu_init();
  chpl_gpu_support_module_finished_initializing();
  find_kinds_of_memory();
  sync_setting = chpl_gpu_sync_with_host;
  int failures =
      _cmocka_run_group_tests(role == ROLE_TEST ? "alone" : "hosted", tests, count, NULL, NULL);
  chpl_gpu_set_error_handler(NULL, NULL);
  chpl_gpu_finalize();
  return failures;
}

static int be_program(const char *name) {
  /* Outside a test, this is how cmocka says which assertion failed. */
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  for (const entry_t *entry = entries; entry < entries + entry_count; entry++)
    if (entry->role == ROLE_PROGRAM && strcmp(entry->name, name) == 0) {
      entry->body();
      return EXIT_SUCCESS;
    }
  (void)fprintf(stderr, "no program is called %s\n", name);
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  /* Managed memory upsets some shared machines, so it is used only on request. */
  setenv("CHPL_GPU_UNIFIED_BACKING", "mapped", 0);
  if (argc == 3 && strcmp(argv[1], "--program") == 0)
    return be_program(argv[2]);
  if (argc == 2 && strcmp(argv[1], "--probe") == 0) {
    chpl_gpu_init();
    puts(chpl_gpu_backend_name());
    return EXIT_SUCCESS;
  }
  if (argc == 2 && strcmp(argv[1], "--has-unified-memory") == 0) {
    chpl_gpu_init();
    return has_unified_memory() ? EXIT_SUCCESS : EXIT_SKIP;
  }
  (void)setvbuf(stdout, NULL, _IOLBF, 0); /* a crash keeps the results so far */
  const char *pattern = argc > 1 ? argv[1] : "*";
  int failures = run_group(ROLE_TEST, pattern);
  failures += run_group(ROLE_HOSTED_TEST, pattern);
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
