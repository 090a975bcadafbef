/* Built once for each of ROCm's major versions, with DOUBLE_ROCM set to it. */
#include "tests/doubles/hip/api.h"

const int hip_major = DOUBLE_ROCM;

/* Later versions keep the first layout under the plain name. */
DBL_EXPORT hipError_t first_properties(char *to, int device) __asm__("hipGetDeviceProperties");
hipError_t first_properties(char *to, int device) {
  ANSWER(FALLIBLE, hip_properties(to, 792, 396, device));
}

#if DOUBLE_ROCM >= 6
DBL_EXPORT hipError_t later_properties(char *to, int device) __asm__("hipGetDevicePropertiesR0600");
hipError_t later_properties(char *to, int device) {
  ANSWER(FALLIBLE, hip_properties(to, 1472, 1160, device));
}
#endif
