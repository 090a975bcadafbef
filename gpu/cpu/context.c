/* Starts and ends contexts, and tells the sanitizers of every change of stack. */
#include "gpu/cpu/context.h"

#include <string.h>

/* The words of the frame that chg_cpu_switch pops. */
#if defined(__x86_64__)
enum { FRAME_ARGUMENT = 3, FRAME_FUNCTION = 4, FRAME_RETURN = 6, FRAME_WORDS = 7 };
#else
enum { FRAME_FUNCTION = 0, FRAME_ARGUMENT = 1, FRAME_RETURN = 11, FRAME_WORDS = 20 };
#endif

void chg_cpu_stack_root(void);

/* This is also how we learn the bounds of a stack that is not ours. */
static void arrive(context_t *context) {
  if (asan_finish_switch)
    asan_finish_switch(context->asan_fake_stack, &context->resumed_by->stack,
                       &context->resumed_by->stack_size);
}

static void enter_context(context_t *context) {
  arrive(context);
  context->main(context->argument);
}

uint64_t chg_cpu_switch_sanitized(context_t *from, context_t *to, uint64_t value) {
  to->resumed_by = from;
  if (asan_start_switch)
    asan_start_switch(&from->asan_fake_stack, to->stack, to->stack_size);
  if (tsan_switch_to_fiber) {
    from->tsan_fiber = tsan_current_fiber();
    tsan_switch_to_fiber(to->tsan_fiber, 0);
  }
  value = chg_cpu_switch(&from->sp, to->sp, value);
  arrive(from);
  return value;
}

void chg_cpu_context_init(context_t *context, char *stack, size_t size, void (*main)(void *),
                          void *argument) {
  uintptr_t *frame = (uintptr_t *)(stack + size) - FRAME_WORDS;
  memset(frame, 0, FRAME_WORDS * sizeof *frame);
  frame[FRAME_FUNCTION] = (uintptr_t)enter_context;
  frame[FRAME_ARGUMENT] = (uintptr_t)context;
  frame[FRAME_RETURN] = (uintptr_t)chg_cpu_stack_root;
  *context = (context_t){.sp = frame,
                         .main = main,
                         .argument = argument,
                         .stack = stack,
                         .stack_size = size,
                         .tsan_fiber = tsan_create_fiber ? tsan_create_fiber(0) : NULL};
}

/* ASan frees a fake stack only when its owner is left for good, so we feign a last visit. */
static void free_fake_stack(const context_t *context) {
  void *own_fake_stack;
  const void *own_stack;
  size_t own_size;
  asan_start_switch(&own_fake_stack, context->stack, context->stack_size);
  asan_finish_switch(context->asan_fake_stack, &own_stack, &own_size);
  asan_start_switch(NULL, own_stack, own_size);
  asan_finish_switch(own_fake_stack, NULL, NULL);
}

void chg_cpu_context_destroy(context_t *context) {
  const char *top = (const char *)context->stack + context->stack_size;
  if (asan_unpoison)
    asan_unpoison(context->sp, (size_t)(top - (char *)context->sp));
  if (context->asan_fake_stack)
    free_fake_stack(context);
  if (context->tsan_fiber)
    tsan_destroy_fiber(context->tsan_fiber);
}

void chg_cpu_context_restart(context_t *context) {
  chg_cpu_context_destroy(context);
  chg_cpu_context_init(context, (char *)context->stack, context->stack_size, context->main,
                       context->argument);
}
