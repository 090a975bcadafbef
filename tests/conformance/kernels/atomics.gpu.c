/* Every atomic operation, on every type. Thread i applies each operation to its cell, with
 * values[i], and notes what the cell held. */
#include <chpl-gpu-device.h>

#include "tests/conformance/kernels/types.h"

#define APPLY(OP, op, name) olds[OP] = chpl_gpu_atomic_##op##_##name(&cells[OP], value)
#define APPLY_BITWISE(name)                                                                        \
  APPLY(OP_AND, and, name), APPLY(OP_OR, or, name), APPLY(OP_XOR, xor, name)
#define APPLY_NOTHING(name)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define KERNEL(name, T, MORE)                                                                      \
  CHPL_GPU_KERNEL void apply_atomics_##name(T *cells, const T *values, T *olds, T first) {         \
    T value = values[chpl_gpu_global_id()];                                                        \
    olds += chpl_gpu_global_id() * OPS;                                                            \
    APPLY(OP_ADD, add, name);                                                                      \
    APPLY(OP_SUB, sub, name);                                                                      \
    APPLY(OP_EXCH, exch, name);                                                                    \
    APPLY(OP_MIN, min, name);                                                                      \
    APPLY(OP_MAX, max, name);                                                                      \
    olds[OP_CAS] = chpl_gpu_atomic_CAS_##name(&cells[OP_CAS], first, value);                       \
    olds[OP_CAS_MISS] = chpl_gpu_atomic_CAS_##name(&cells[OP_CAS_MISS], first + 1, value);         \
    MORE(name);                                                                                    \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

KERNEL(int, int, APPLY_BITWISE)
KERNEL(uint, unsigned, APPLY_BITWISE)
KERNEL(longlong, long long, APPLY_BITWISE)
KERNEL(ulonglong, unsigned long long, APPLY_BITWISE)
KERNEL(float, float, APPLY_NOTHING)
KERNEL(double, double, APPLY_NOTHING)

CHPL_GPU_KERNEL void count_round(unsigned *cells, unsigned limit, unsigned *olds) {
  olds += 2 * chpl_gpu_global_id();
  olds[0] = chpl_gpu_atomic_inc_uint(&cells[0], limit);
  olds[1] = chpl_gpu_atomic_dec_uint(&cells[1], limit);
}

CHPL_GPU_KERNEL void bin_thread_numbers(double *bins, uint32_t count) {
  static CHPL_GPU_SHARED int local[64];
  uint32_t me = chpl_gpu_getThreadIdxX();
  if (me < count)
    local[me] = 0;
  chpl_gpu_force_sync();
  chpl_gpu_atomic_add_int(&local[chpl_gpu_global_id() % count], 1);
  chpl_gpu_force_sync();
  if (me < count)
    chpl_gpu_atomic_add_double(&bins[me], local[me]);
}
