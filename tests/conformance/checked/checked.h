/* For tests of checked mode, and tests whose premise it takes away. */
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

#define CHECKED "CHPL_GPU_CHECK=on", "CHPL_GPU_SYNC=off", "CHPL_GPU_UNIFIED_BACKING=mapped"

/* For tests that set the mode themselves, so that one configuration of each back end is enough. */
static inline void need_one_configuration(void) {
  skip_unless(is_checked() && strcmp(chpl_gpu_mem_strategy_name(), "array_on_device") == 0,
              "needs checked mode and array_on_device");
}

/* A place that a message must name. */
#define ALLOCATION 77, chpl_gpu_register_filename("maker.chpl")
#define ALLOCATED_AT "allocated at maker.chpl:77"
#define LAUNCHED_AT "launched at caller.chpl:4242" /* SITE */

static inline void *block_of(chpl_gpu_ptr_kind_t kind, size_t size) {
  return chpl_gpu_alloc(kind, 0, size, 0, ALLOCATION);
}

#endif
