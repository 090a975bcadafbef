/* The hooks and tasks of host.h. */
#include <sched.h>
#include <ucontext.h>

#include "tests/conformance/host.h"

enum { STACK_BYTES = 256 * KIB };

/* ThreadSanitizer must be told when a thread changes stacks. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_create_fiber(flags) NULL
#define __tsan_get_current_fiber() NULL
#define __tsan_switch_to_fiber(fiber, flags) (void)(fiber)
#define __tsan_destroy_fiber(fiber) (void)(fiber)
#endif

typedef struct {
  ucontext_t registers;
  void *fiber;
} stack_state_t;

struct task {
  void *slot;
  c_sublocid_t device;
  void (*body)(void *context);
  void *context;
  bool has_stack, ended;
  stack_state_t own, scheduler;
};

_Thread_local int64_t host_objects[HOST_PIDS][2];
static _Thread_local task_t *current;

static void **task_slot(void) {
  return current ? &current->slot : NULL;
}

static c_sublocid_t requested_device(void) {
  return current ? current->device : c_sublocid_none;
}

static const char *filename(int32_t fn) {
  return fn == HOST_FILE_INDEX ? HOST_FILE : NULL;
}

static void *privatized_object(int64_t pid) {
  return pid < HOST_PIDS ? host_objects[pid] : NULL;
}

static c_nodeid_t node_id(void) {
  return HOST_NODE;
}

void become_host(void) {
  const chpl_gpu_hooks_t hooks = {.size = sizeof hooks,
                                  .task_slot = task_slot,
                                  .yield = yield_task,
                                  .requested_device = requested_device,
                                  .filename = filename,
                                  .privatized_object = privatized_object,
                                  .node_id = node_id};
  (void)chpl_gpu_set_hooks(&hooks);
  (void)chpl_gpu_set_option("CHPL_GPU_MEM_LIMIT", "64 MiB");
}

/* This is swapcontext, which AddressSanitizer would warn about. */
static void switch_stacks(stack_state_t *from, const stack_state_t *to) {
  volatile bool resumed = false;
  from->fiber = __tsan_get_current_fiber();
  getcontext(&from->registers);
  if (resumed)
    return;
  resumed = true;
  __tsan_switch_to_fiber(to->fiber, 0);
  setcontext(&to->registers);
}

void yield_task(void) {
  if (current && current->has_stack)
    switch_stacks(&current->own, &current->scheduler);
  else
    sched_yield();
}

static void run_current(void) {
  task_t *task = current;
  task->body(task->context);
  chpl_gpu_task_end();
  task->ended = true;
}

static void run_on_own_stack(void) {
  task_t *task = current;
  run_current();
  switch_stacks(&task->own, &task->scheduler);
}

static void give_stack(task_t *task) {
  ucontext_t *own = &task->own.registers;
  getcontext(own);
  own->uc_stack = (stack_t){.ss_sp = host_memory(STACK_BYTES), .ss_size = STACK_BYTES};
  makecontext(own, run_on_own_stack, 0);
  task->own.fiber = __tsan_create_fiber(0);
  task->has_stack = true;
}

task_t *new_task(c_sublocid_t device, void (*body)(void *context), void *context) {
  task_t *task = host_memory(sizeof *task);
  *task = (task_t){.device = device, .body = body, .context = context};
  give_stack(task);
  return task;
}

bool step_task(task_t *task) {
  if (!task->ended) {
    current = task;
    switch_stacks(&task->scheduler, &task->own);
    current = NULL;
    if (task->ended)
      __tsan_destroy_fiber(task->own.fiber);
  }
  return task->ended;
}

static void step(void *task, int k) {
  (void)k;
  (void)step_task(task);
}

bool step_task_on_new_thread(task_t *task) {
  run_threads(1, step, task);
  return task->ended;
}

void run_short_task(c_sublocid_t device, void (*body)(void *context), void *context) {
  task_t task = {.device = device, .body = body, .context = context};
  current = &task;
  run_current();
  current = NULL;
}
