/* Bound checks of every shape that the CPU's loop takes apart, for a kernel and for the host. */
#ifndef CHG_TESTS_GUARD_CASES_H
#define CHG_TESTS_GUARD_CASES_H

#include <stdint.h>

/* X(name, condition), of the uint64_t values id, offset, low and high. */
#define EACH_GUARD(X)                                                                              \
  X(signed_64, (int64_t)(id + offset) < (int64_t)high)                                             \
  X(unsigned_64, id + offset >= low)                                                               \
  X(signed_32, (int32_t)(id + offset) <= (int32_t)high)                                            \
  X(unsigned_32, (uint32_t)high > (uint32_t)(id + offset))                                         \
  X(zero_extended, (uint32_t)((uint32_t)chapel_id + (uint32_t)offset) < high)                      \
  X(sign_extended, (int32_t)((uint32_t)chapel_id + (uint32_t)offset) > (int64_t)low)               \
  X(narrow, (uint8_t)(id + offset) < (uint8_t)high)                                                \
  X(between, id + offset > low && id + offset < high)                                              \
  X(outside, id + offset < low || id + offset > high)                                              \
  X(unequal, id + offset != low)                                                                   \
  X(equal, id - offset == low)                                                                     \
  X(descending, offset - id < high)                                                                \
  X(odd, (id + offset) % 2 == 1)

#endif
