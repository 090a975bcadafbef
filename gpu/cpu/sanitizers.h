/* The entry points of ASan and TSan, null unless the process has them. They are found at run time
 * because a sanitized program and its kernels may be linked with a plain build of this library. */
#ifndef CHG_CPU_SANITIZERS_H
#define CHG_CPU_SANITIZERS_H

#include <stddef.h>

#define OPTIONAL(symbol) __asm__(#symbol) __attribute__((weak, visibility("default")))

void asan_start_switch(void **fake_stack, const void *bottom, size_t size)
    OPTIONAL(__sanitizer_start_switch_fiber);
void asan_finish_switch(void *fake_stack, const void **old_bottom, size_t *old_size)
    OPTIONAL(__sanitizer_finish_switch_fiber);
void asan_poison(const volatile void *start, size_t size) OPTIONAL(__asan_poison_memory_region);
void asan_unpoison(const volatile void *start, size_t size) OPTIONAL(__asan_unpoison_memory_region);

void *tsan_current_fiber(void) OPTIONAL(__tsan_get_current_fiber);
void *tsan_create_fiber(unsigned flags) OPTIONAL(__tsan_create_fiber);
void tsan_destroy_fiber(void *fiber) OPTIONAL(__tsan_destroy_fiber);
void tsan_switch_to_fiber(void *fiber, unsigned flags) OPTIONAL(__tsan_switch_to_fiber);

#undef OPTIONAL

#endif
