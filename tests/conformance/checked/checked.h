/* For tests whose premise checked mode takes away. */
#ifndef CONFORMANCE_CHECKED_H
#define CONFORMANCE_CHECKED_H

#include "tests/conformance/suite.h"

static inline bool is_checked(void) {
  return strcmp(chpl_gpu_get_option("CHPL_GPU_CHECK"), "on") == 0;
}

static inline void need_kernels_to_start_unasked(void) {
  skip_unless(!is_checked() || !backend_is("cpu"),
              "checked mode holds the CPU's kernels back until a wait");
}

#endif
