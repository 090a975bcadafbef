/* What every driver double is made of: settings, one lock, counted calls, violations, and the
 * objects that a context owns. Unless a comment says otherwise, callers hold the lock. */
#ifndef DOUBLE_CORE_H
#define DOUBLE_CORE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#define DBL_EXPORT __attribute__((visibility("default")))

/* Results are ints, since CUDA and HIP give these the same numbers. */
enum {
  DBL_OK = 0,
  DBL_INVALID_VALUE = 1,
  DBL_OUT_OF_MEMORY = 2,
  DBL_NOT_INITIALIZED = 3,
  DBL_DEINITIALIZED = 4,
  DBL_INVALID_HANDLE = 400,
  DBL_ILLEGAL_STATE = 401,
  DBL_NOT_FOUND = 500,
  DBL_NOT_READY = 600,
  DBL_ILLEGAL_ADDRESS = 700,
  DBL_OUT_OF_RESOURCES = 701,
  DBL_ALREADY_REGISTERED = 712,
  DBL_NOT_REGISTERED = 713,
  DBL_NOT_SUPPORTED = 801,
  DBL_CAPTURE_UNSUPPORTED = 900,
  DBL_UNKNOWN = 999,
};

#define DBL_TRY(call)                                                                              \
  do {                                                                                             \
    int tried = (int)(call);                                                                       \
    if (tried != DBL_OK)                                                                           \
      return tried;                                                                                \
  } while (0)

enum { DBL_MAX_DEVICES = 8 };

/* The number in GPU_DOUBLE_<name>. */
long dbl_setting(const char *name, long otherwise);

/* Read at the first call. README.md describes them. */
typedef struct {
  long devices, memory_mib, warp_size, fail_call, fail_with;
  bool peers, concurrent_managed, registers_in_place, leak_check, tolerant;
} dbl_settings_t;
extern dbl_settings_t dbl_settings;

/* A double that runs out of memory itself aborts: this gives `memory` back unless it is NULL. */
void *dbl_needed(void *memory);
/* Zeroed. */
void *dbl_new(size_t size);
/* Makes room for one more zeroed element at the end of *array, and gives it. */
void *dbl_append(void *array, size_t *count, size_t element_size);

/* ---- Calls ---- */

extern pthread_mutex_t dbl_lock;
/* Broadcast whenever work ends, a wait begins, or the driver shuts down. */
extern pthread_cond_t dbl_progress;

typedef struct dbl_function {
  const char *name;
  uint64_t calls;
  struct dbl_function *next;
} dbl_function_t;

int dbl_begin_call(dbl_function_t *function);
void dbl_end_call(const int *unused);
const char *dbl_running_call(void);

/* Starts an entry point. The lock is held until it returns. */
#define DBL_CALL()                                                                                 \
  static dbl_function_t this_function = {.name = __func__};                                        \
  __attribute__((cleanup(dbl_end_call), unused)) const int call_scope =                            \
      dbl_begin_call(&this_function)

/* Counts a call that can fail. If its turn has come, gives FAIL_WITH or else `usual_failure`. */
int dbl_inject(int usual_failure);

/* For a call that another thread's capture in the global mode forbids. */
int dbl_check_nobody_captures(void);

/* From here on the driver shuts down at exit, and does not work in a forked child. */
void dbl_start(void);
/* DBL_OK between dbl_start and exit. */
int dbl_state(void);

/* Says which rule the running call broke, and aborts. When tolerant it gives `result` instead,
 * which is what a real driver answers. */
__attribute__((format(printf, 2, 3))) int dbl_violation(int result, const char *format, ...);
/* Says what the double cannot imitate, and gives DBL_NOT_SUPPORTED. */
__attribute__((format(printf, 1, 2))) int dbl_cannot(const char *format, ...);

/* ---- Contexts and their objects ---- */

/* The error that has ruined each device, or DBL_OK. */
extern int dbl_lost[DBL_MAX_DEVICES];

typedef struct {
  int device;
  bool open;
  bool peer_enabled[DBL_MAX_DEVICES];
  int captures;
  uint64_t pending; /* pieces of work that are queued or running */
} dbl_context_t;

typedef struct dbl_object dbl_object_t;

typedef struct {
  const char *name;
  void (*destroy)(dbl_object_t *object);
} dbl_class_t;

/* The first member of anything that a driver hands out. */
struct dbl_object {
  const dbl_class_t *class;
  dbl_context_t *context;
  const char *made_by; /* the entry point */
  LIST_ENTRY(dbl_object) link;
};

void dbl_context_open(dbl_context_t *context, int device);
/* Waits for the context's work. Whatever it still owns is a leak, unless its device is lost. */
void dbl_context_close(dbl_context_t *context);
/* Lets go of the lock until the context has no work. */
int dbl_context_wait(dbl_context_t *context);
/* A violation if any context is open, or any object is left. */
void dbl_report_open_contexts(void);

/* Gives a zeroed object of `size` bytes. */
void *dbl_object_new(const dbl_class_t *class, dbl_context_t *context, size_t size);
/* A violation unless `handle` is a live object of that class. */
int dbl_object_check(const dbl_class_t *class, const void *handle);
int dbl_object_destroy(const dbl_class_t *class, void *handle);

/* How many threads are waiting for work, which then starts without delay. */
extern int dbl_waiters;
/* Lets go of the lock until the next dbl_progress. */
void dbl_wait_for_progress(void);

#endif
