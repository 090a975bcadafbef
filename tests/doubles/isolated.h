/* Runs each cmocka test in a process of its own, since a driver reads its settings once and a
 * violation ends the process. Tests take whichever driver the search path gives. */
#ifndef DOUBLE_ISOLATED_H
#define DOUBLE_ISOLATED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

typedef struct {
  const char *name;
  void (*test)(void);
  /* "NAME=value NAME=value". A real driver skips a test that sets a GPU_DOUBLE_ variable. */
  const char *settings;
  /* If not NULL the test breaks a rule. It must pass on a real driver and on a tolerant double, and
   * a strict double must stop it with these words. */
  const char *violation;
} isolated_t;

#define ISOLATED(function, ...) {.name = #function, .test = function, __VA_ARGS__}

/* The result is for main to return. With an argument, runs only that test, in this process. */
int run_isolated(const char *driver_name, const isolated_t *tests, size_t count, char **argv);

/* NULL if the driver lacks it. */
void *driver_symbol(const char *name);
bool driver_is_double(void);
_Noreturn void skip_because(const char *reason);
void need_managed_memory(void);

/* The name goes through the vendor's renaming first. */
#define QUOTED(name) #name
#define DRIVER(name) ((__typeof__(&(name)))driver_symbol(QUOTED(name)))
#define EXPECT(result, name, ...) assert_int_equal(DRIVER(name)(__VA_ARGS__), result)
#define MUST(name, ...) EXPECT(0, name, __VA_ARGS__)

/* Fails, showing both, unless `text` contains `part`. */
#define assert_contains(text, part)                                                                \
  do {                                                                                             \
    if (!strstr(text, part))                                                                       \
      fail_msg("\"%s\" is not in \"%s\"", part, text);                                             \
  } while (0)

#endif
