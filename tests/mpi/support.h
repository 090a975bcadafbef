/* What the tests of transports share. A failed check ends the process, and so the job. */
#ifndef MPI_TESTS_SUPPORT_H
#define MPI_TESTS_SUPPORT_H

#include <chpl-gpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define HERE __LINE__, chpl_gpu_register_filename(__FILE__)
#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))

/* The call raises one error, with this code and text. */
#define CHECK_ERROR(code, text, call)                                                              \
  do {                                                                                             \
    expect_error();                                                                                \
    call;                                                                                          \
    check_error(CHPL_GPU_ERR_##code, text, __FILE__, __LINE__);                                    \
  } while (0)

/* One thread. The arguments are the addresses of the kernel's. */
#define LAUNCH(kernel, ...) launch(kernel, (void *[]){__VA_ARGS__, NULL})

enum { HOST = c_sublocid_none };

typedef struct {
  const char *name;
  void (*run)(void);
} test_t;
/* clang-format off */
#define TEST(function) {#function, function}
/* clang-format on */

__attribute__((noreturn)) void fail_check(const char *what, const char *file, int line);
void expect_error(void);
void check_error(chpl_gpu_status_t code, const char *text, const char *file, int line);

void launch(const char *kernel, void **arguments);
int64_t ticks_in(int milliseconds);
int32_t node_in_kernel(void);

/* Zeroed, on the task's device; any kind but CHPL_GPU_PTR_NONE. */
void *memory_of_kind(chpl_gpu_ptr_kind_t kind, size_t size);
void release(void *memory);
int32_t read_int(const int32_t *memory);

#endif
