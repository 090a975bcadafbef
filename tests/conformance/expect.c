/* Checks the errors that a test expects, and fails it on any other. */
#include <ctype.h>
#include <inttypes.h>
#include <stdatomic.h>

#include "tests/conformance/suite.h"

static _Thread_local bool is_test_thread, expecting;
static _Thread_local int raised;
static atomic_int stray_errors;

static void on_error(const chpl_gpu_error_t *error, void *user) {
  (void)user;
  if (is_test_thread && error->code == CHPL_GPU_ERR_UNSUPPORTED && backend_is("amd"))
    skip_unless(!mentions(error->message, "unified memory cannot"), "needs unified memory");
  if (expecting) {
    raised++;
    return;
  }
  print_message("# unexpected error %d at %s:%d: %s\n", (int)error->code,
                error->file ? error->file : "?", error->line, error->message);
  if (is_test_thread)
    fail();
  stray_errors++;
}

void watch_for_errors(void) {
  is_test_thread = true;
  expecting = false;
  chpl_gpu_set_error_handler(on_error, NULL);
}

int take_stray_errors(void) {
  return atomic_exchange(&stray_errors, 0);
}

static bool is_digit(char c) {
  return isdigit((unsigned char)c) != 0;
}

static char *without_digit_commas(const char *text) {
  char *plain = host_memory(strlen(text) + 1);
  char *end = plain;
  for (const char *c = text; *c; c++)
    if (*c != ',' || c == text || !is_digit(c[-1]) || !is_digit(c[1]))
      *end++ = *c;
  return plain;
}

static bool has_whole(const char *text, const char *part) {
  size_t length = strlen(part);
  for (const char *at = strcasestr(text, part); at; at = strcasestr(at + 1, part)) {
    bool starts_late = is_digit(part[0]) && at > text && is_digit(at[-1]);
    bool ends_early = length > 0 && is_digit(part[length - 1]) && is_digit(at[length]);
    if (!starts_late && !ends_early)
      return true;
  }
  return false;
}

bool mentions(const char *text, const char *fact) {
  const char *plain = without_digit_commas(text);
  char *rest = without_digit_commas(fact);
  while (rest)
    if (has_whole(plain, strsep(&rest, "|")))
      return true;
  return false;
}

static bool mentions_all(const char *text, const char *const *facts) {
  for (; *facts; facts++)
    if (!mentions(text, *facts)) {
      print_message("# \"%s\" is missing from: %s\n", *facts, text);
      return false;
    }
  return true;
}

void assert_mentions(const char *text, const char *const *facts) {
  assert_true(mentions_all(text, facts));
}

const char *number(int64_t value) {
  enum { ROOM = 24 };
  char *text = host_memory(ROOM);
  (void)snprintf(text, ROOM, "%" PRId64, value);
  return text;
}

void expect_error(void) {
  expecting = true;
  raised = 0;
}

const chpl_gpu_error_t *check_error(int codes, bool at_site, const char *const *facts,
                                    const char *file, int line) {
  expecting = false;
  const chpl_gpu_error_t *error = chpl_gpu_last_error_info();
  if (raised != 1) {
    print_message("# wanted one error, got %d%s%s\n", raised, raised ? "; the last: " : "",
                  raised ? error->message : "");
    _fail(file, line);
  }
  bool placed = error->line == SITE_LINE && error->file && strcmp(error->file, SITE_FILE) == 0;
  if (!(codes >> error->code & 1) || chpl_gpu_last_error() != error->code || (at_site && !placed) ||
      !*error->message || !mentions_all(error->message, facts)) {
    print_message("# wanted error %d%s, got %d at %s:%d: %s\n", __builtin_ctz((unsigned)codes),
                  at_site ? " at " SITE_FILE : "", (int)error->code,
                  error->file ? error->file : "?", error->line, error->message);
    _fail(file, line);
  }
  return error;
}
