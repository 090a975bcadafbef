/** @file
 * What kernels call. docs/kernels.md explains kernels, and lists the parts of the C library that
 * they have too. Those include the maths functions, `printf`, `snprintf`, `malloc` and `free`. The
 * setting `CHPL_GPU_HEAP_SIZE` gives the heap's size, and `malloc` returns NULL when it is full.
 *
 * `chpl-gpu-cc` supplies every function here. A host compiler can parse the file, so that editors
 * and linters work on kernels, but cannot link what it makes of them.
 *
 * Here a *block* is a group of threads that have shared memory and a barrier, and the *grid* is all
 * the blocks of a launch. No function keeps a pointer that it is given. None waits for other
 * threads, or fails, unless its contract says so. */
#ifndef CHPL_GPU_DEVICE_H
#define CHPL_GPU_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef CHPL_GPU_DEVICE_CODE
#define CHPL_GPU_KERNEL __attribute__((section("chpl_gpu_kernel"), used))
#define CHPL_GPU_SHARED __attribute__((section("chpl_gpu_shared"), loader_uninitialized))
#else
/** Marks a function that the host can launch. The function returns void. */
#define CHPL_GPU_KERNEL __attribute__((used))

/** Marks a static variable of which each block has its own copy. The copy starts undefined. */
#define CHPL_GPU_SHARED
#endif

#ifdef CHPL_GPU_DEVICE_CODE
#define CHPL_GPU_BOUND_(name, ...) __attribute__((annotate("chpl-gpu-" name, __VA_ARGS__)))
#else
#define CHPL_GPU_BOUND_(name, ...)
#endif

/** Goes beside `CHPL_GPU_KERNEL` to say that no block has more threads than this constant. A launch
 * with more is refused. */
#define CHPL_GPU_MAX_THREADS(threads) CHPL_GPU_BOUND_("max-threads", threads)

/** Goes beside `CHPL_GPU_KERNEL` to say that every block has this constant shape. A launch with
 * another is refused. */
#define CHPL_GPU_REQUIRED_BLOCK(x, y, z) CHPL_GPU_BOUND_("required-block", x, y, z)

/** Asks NVIDIA's compiler to use so few registers that this many of the largest blocks fit on a
 * multiprocessor. It goes beside `CHPL_GPU_MAX_THREADS` or `CHPL_GPU_REQUIRED_BLOCK`, and other
 * targets ignore it. */
#define CHPL_GPU_MIN_BLOCKS(blocks) CHPL_GPU_BOUND_("min-blocks", blocks)

/** @defgroup indices Where a thread is
 * @{ */

/** Return the calling thread's index in its block, from 0, in one dimension. */
uint32_t chpl_gpu_getThreadIdxX(void);
uint32_t chpl_gpu_getThreadIdxY(void);
uint32_t chpl_gpu_getThreadIdxZ(void);

/** Return the index of the calling thread's block in the grid, from 0, in one dimension. */
uint32_t chpl_gpu_getBlockIdxX(void);
uint32_t chpl_gpu_getBlockIdxY(void);
uint32_t chpl_gpu_getBlockIdxZ(void);

/** Return the number of threads in a block, in one dimension. */
uint32_t chpl_gpu_getBlockDimX(void);
uint32_t chpl_gpu_getBlockDimY(void);
uint32_t chpl_gpu_getBlockDimZ(void);

/** Return the number of blocks in the grid, in one dimension. */
uint32_t chpl_gpu_getGridDimX(void);
uint32_t chpl_gpu_getGridDimY(void);
uint32_t chpl_gpu_getGridDimZ(void);

/** Return the calling thread's index in the whole grid, in x, y or z. It is the block's index times
 * the block's size, plus the thread's index, without overflow. Launches are rounded up to whole
 * blocks, so compare it with your own bound. */
int64_t chpl_gpu_global_id(void);
int64_t chpl_gpu_global_id_y(void);
int64_t chpl_gpu_global_id_z(void);

/** @} */
/** @defgroup blocks Barriers, shared memory and fences
 * @{ */

/** Waits for the other threads of the block: it is the block's barrier. Each thread then sees what
 * the others wrote before it. A thread that has returned does not hold it up. On AMD, the threads
 * of one warp must all reach the same call. */
void chpl_gpu_force_sync(void);

/** Returns the block's dynamic shared memory, which is aligned to 16. It has the `shared_bytes` of
 * the launch, starts undefined, and lasts as long as the block. */
void *chpl_gpu_dynamic_shared(void);

/** Order the caller's earlier memory accesses before its later ones, as other threads see them.
 * `chpl_gpu_fence_block` does so for the threads of its block, `chpl_gpu_fence` for those of its
 * device, and `chpl_gpu_fence_system` for the host and other devices too. */
void chpl_gpu_fence_block(void);
void chpl_gpu_fence(void);
void chpl_gpu_fence_system(void);

/** @} */
/** @defgroup block_reductions Block reductions
 * @{ */

/* clang-format off */
#define CHPL_GPU_EACH_INTEGER_(X) \
  X(chpl_bool, bool) X(int8_t, int8_t) X(int16_t, int16_t) X(int32_t, int32_t) X(int64_t, int64_t) \
  X(uint8_t, uint8_t) X(uint16_t, uint16_t) X(uint32_t, uint32_t) X(uint64_t, uint64_t)
#define CHPL_GPU_EACH_REAL_(X) X(_real32, float) X(_real64, double) X(float, float) X(double, double)
#define CHPL_GPU_EACH_BLOCK_SIZE_(X, function, T) \
  X(function, 32, T) X(function, 64, T) X(function, 128, T) X(function, 256, T) \
  X(function, 512, T) X(function, 1024, T)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define CHPL_GPU_SIZED_REDUCTION_(function, size, T) void function##_##size(T mine, T *buffer);
#define CHPL_GPU_REDUCTION_(function, T)                                                           \
  void function(T mine, T *buffer);                                                                \
  CHPL_GPU_EACH_BLOCK_SIZE_(CHPL_GPU_SIZED_REDUCTION_, function, T)
#define CHPL_GPU_REDUCTIONS_(name, T)                                                              \
  CHPL_GPU_REDUCTION_(chpl_gpu_dev_sum_breduce_##name, T)                                          \
  CHPL_GPU_REDUCTION_(chpl_gpu_dev_min_breduce_##name, T)                                          \
  CHPL_GPU_REDUCTION_(chpl_gpu_dev_max_breduce_##name, T)
/* NOLINTEND(bugprone-macro-parentheses) */

/** Combine one value from each thread of a block. Each is
 * `void chpl_gpu_dev_OP_breduce_NAME(T mine, T *buffer)`, where OP is `sum`, `min` or `max`, and
 * NAME stands for the type T. A block size at the end of the name changes nothing.
 *
 * Every thread of the block must make the call, which waits for the others. It stores the result in
 * `buffer[k]`, where k counts the grid's blocks with x fastest. The block sees that element after
 * its next barrier. `chpl_gpu_arg_reduce` supplies such a buffer. */
CHPL_GPU_EACH_INTEGER_(CHPL_GPU_REDUCTIONS_)
CHPL_GPU_EACH_REAL_(CHPL_GPU_REDUCTIONS_)

/** @} */
/** @defgroup warps Warps
 * A *warp* is a run of a block's threads, counted with x fastest, and a *lane* is one thread of it.
 * A block's last warp may be partial. A shuffle or a ballot waits for the warp, so every lane that
 * has not returned must make the same one.
 * @{ */

/** Returns the number of lanes in a full warp, which is 32 or 64. */
uint32_t chpl_gpu_warp_size(void);

/** Returns the calling thread's index in its warp, from 0. */
uint32_t chpl_gpu_lane_id(void);

/** Waits for the lanes whose bits are set in `mask`. In a warp of 64, all ones means every lane,
 * and any other mask names lanes of the caller's half. */
void chpl_gpu_force_warp_sync(unsigned mask);

/** Returns the votes of the warp: bit k is set if lane k passed true. */
uint64_t chpl_gpu_ballot(bool vote);

/** Return the `value` that lane `lane` passed. If the warp has no such lane, the result is the
 * caller's own value. If that lane has returned, it is undefined. */
uint32_t chpl_gpu_shuffle_32(uint32_t value, uint32_t lane);
uint64_t chpl_gpu_shuffle_64(uint64_t value, uint32_t lane);

#ifdef __cplusplus
extern "C++" template <class T> inline T chpl_gpu_shuffle(T value, uint32_t lane) {
  static_assert(sizeof value <= 8, "a shuffle moves at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = sizeof value > 4 ? chpl_gpu_shuffle_64(bits, lane)
                          : chpl_gpu_shuffle_32(static_cast<uint32_t>(bits), lane);
  __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof value);
  return value;
}
#else
/** Shuffles a value of any type of up to 8 bytes, as `chpl_gpu_shuffle_32` does. In C++ it is a
 * template. */
#define chpl_gpu_shuffle(value, lane) CHPL_GPU_SHUFFLE_AS_(value, lane, __COUNTER__)
#endif

/** Shuffle as `chpl_gpu_shuffle` does, from a lane relative to the caller's. That lane is `delta`
 * below it, `delta` above it, or has the caller's index XOR `mask`. */
#define chpl_gpu_shuffle_up(value, delta)                                                          \
  chpl_gpu_shuffle(value, chpl_gpu_lane_id() - (uint32_t)(delta))
#define chpl_gpu_shuffle_down(value, delta)                                                        \
  chpl_gpu_shuffle(value, chpl_gpu_lane_id() + (uint32_t)(delta))
#define chpl_gpu_shuffle_xor(value, mask)                                                          \
  chpl_gpu_shuffle(value, chpl_gpu_lane_id() ^ (uint32_t)(mask))

/* The number keeps nested shuffles from shadowing each other; the comma drops qualifiers. */
#define CHPL_GPU_SHUFFLE_AS_(value, lane, number) CHPL_GPU_SHUFFLE_IN_(value, lane, number)
#define CHPL_GPU_SHUFFLE_IN_(value, lane, number)                                                  \
  __extension__({                                                                                  \
    union {                                                                                        \
      uint64_t wide_;                                                                              \
      uint32_t narrow_;                                                                            \
      __typeof__((void)0, (value)) typed_;                                                         \
    } chpl_gpu_bits##number = {0};                                                                 \
    _Static_assert(sizeof chpl_gpu_bits##number == 8, "a shuffle moves at most 8 bytes");          \
    chpl_gpu_bits##number.typed_ = (value);                                                        \
    sizeof(__typeof__(value)) > 4                                                                  \
        ? (void)(chpl_gpu_bits##number.wide_ =                                                     \
                     chpl_gpu_shuffle_64(chpl_gpu_bits##number.wide_, (uint32_t)(lane)))           \
        : (void)(chpl_gpu_bits##number.narrow_ =                                                   \
                     chpl_gpu_shuffle_32(chpl_gpu_bits##number.narrow_, (uint32_t)(lane)));        \
    chpl_gpu_bits##number.typed_;                                                                  \
  })

/** @} */
/** @defgroup atomics Atomics
 * These are atomic among the threads of one device, and order no other access. `place` is an
 * aligned address in global, shared or local memory. Each returns the value that was there before.
 * For other orders, use `stdatomic.h`.
 * @{ */

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define CHPL_GPU_ATOMICS_OF_NUMBER_(name, T)                                                       \
  T chpl_gpu_atomic_add_##name(T *place, T value);                                                 \
  T chpl_gpu_atomic_sub_##name(T *place, T value);                                                 \
  T chpl_gpu_atomic_exch_##name(T *place, T value);                                                \
  T chpl_gpu_atomic_min_##name(T *place, T value);                                                 \
  T chpl_gpu_atomic_max_##name(T *place, T value);                                                 \
  T chpl_gpu_atomic_CAS_##name(T *place, T expected, T value); /* compares bits */
#define CHPL_GPU_ATOMICS_OF_INTEGER_(name, T)                                                      \
  CHPL_GPU_ATOMICS_OF_NUMBER_(name, T)                                                             \
  T chpl_gpu_atomic_and_##name(T *place, T value);                                                 \
  T chpl_gpu_atomic_or_##name(T *place, T value);                                                  \
  T chpl_gpu_atomic_xor_##name(T *place, T value);
/* NOLINTEND(bugprone-macro-parentheses) */

/** Change `*place` atomically, and return its old value. Each is
 * `T chpl_gpu_atomic_OP_NAME(T *place, T value)`, where NAME stands for the type T. OP is `add`,
 * `sub`, `exch`, `min` or `max`, or for integers `and`, `or` or `xor`.
 *
 * `T chpl_gpu_atomic_CAS_NAME(T *place, T expected, T value)` stores `value` only if `*place` has
 * the same bits as `expected`. */
CHPL_GPU_ATOMICS_OF_INTEGER_(int, int)
CHPL_GPU_ATOMICS_OF_INTEGER_(uint, unsigned)
CHPL_GPU_ATOMICS_OF_INTEGER_(longlong, long long)
CHPL_GPU_ATOMICS_OF_INTEGER_(ulonglong, unsigned long long)
CHPL_GPU_ATOMICS_OF_NUMBER_(float, float)
CHPL_GPU_ATOMICS_OF_NUMBER_(double, double)

/** Counts up atomically, and returns the old value. It stores `old >= limit ? 0 : old + 1`. */
unsigned chpl_gpu_atomic_inc_uint(unsigned *place, unsigned limit);

/** Counts down atomically, and returns the old value. It stores
 * `old == 0 || old > limit ? limit : old - 1`. */
unsigned chpl_gpu_atomic_dec_uint(unsigned *place, unsigned limit);

/** @} */
/** @defgroup halts Halts
 * A kernel reports an error by *halting*. The launching task's next wait then raises
 * `CHPL_GPU_ERR_HALT`, for the first halt only. The launch's outputs are unspecified, and the
 * device stays usable. docs/errors.md has an example.
 * @{ */

/** Call `chpl_gpu_halt_at` with this file and line. They take a format and its arguments.
 * `CHPL_GPU_HALT` gives the code 0. */
#define CHPL_GPU_HALT(...) chpl_gpu_halt_at(__FILE__, __LINE__, 0, __VA_ARGS__)
#define CHPL_GPU_HALT_CODE(code, ...) chpl_gpu_halt_at(__FILE__, __LINE__, code, __VA_ARGS__)

/** Makes the launch fail, and stops the calling thread and perhaps others of its block. The error
 * has this file, line and `halt_code`, and a message that is formatted as by `printf`. It works at
 * any call depth. */
__attribute__((noreturn, cold, format(printf, 4, 5))) void
chpl_gpu_halt_at(const char *file, int32_t line, int64_t code, const char *format, ...);

/** Makes the launch fail at the place `ln` and `fn`, and lets the calling thread go on. */
__attribute__((cold)) void chpl_gpu_halt(int32_t ln, int32_t fn);

/** Does nothing in a kernel. Chapel's compiler emits calls of it. */
void chpl_assert_on_gpu(int32_t ln, int32_t fn);

/** @} */
/** @defgroup output Output and time
 * A kernel's text reaches stdout by the launching task's next wait. A kernel that fills the buffer
 * for text waits while the host prints it.
 * @{ */

/** Print `text` as it is, with no formatting and no added newline. */
void chpl_gpu_write(const char *text);
void chpl_gpu_printf0(const char *text);

/** Print as `printf` does, with 1 to 8 arguments. Each argument holds the bits of the value that
 * its conversion takes. They are for generated code; a kernel in C can call `printf`. */
void chpl_gpu_printf1(const char *format, void *a);
void chpl_gpu_printf2(const char *format, void *a, void *b);
void chpl_gpu_printf3(const char *format, void *a, void *b, void *c);
void chpl_gpu_printf4(const char *format, void *a, void *b, void *c, void *d);
void chpl_gpu_printf5(const char *format, void *a, void *b, void *c, void *d, void *e);
void chpl_gpu_printf6(const char *format, void *a, void *b, void *c, void *d, void *e, void *f);
void chpl_gpu_printf7(const char *format, void *a, void *b, void *c, void *d, void *e, void *f,
                      void *g);
void chpl_gpu_printf8(const char *format, void *a, void *b, void *c, void *d, void *e, void *f,
                      void *g, void *h);

/** Returns a counter that ticks at the device's clock rate, and wraps round. `ln` and `fn` are
 * ignored. */
unsigned chpl_gpu_clock(int32_t ln, int32_t fn);

/** Prints `label`, then `end - start` in decimal, then a newline. The two numbers come from
 * `chpl_gpu_clock`. */
void chpl_gpu_printTimeDelta(const char *label, unsigned start, unsigned end);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
