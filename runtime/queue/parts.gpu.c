/* The kernels that go before and after one of the program's, as parts of its launch. */
#include <chpl-gpu-device.h>

#include "runtime/queue/put_words.h"

/* Writes bytes that came as a parameter into device memory. */
CHPL_GPU_KERNEL void chg_put(uint64_t *to, put_words_t from) {
  int64_t i = chpl_gpu_global_id();
  to[i] = from.words[i];
}

/* Turns a ready-made image's chpl_haltFlag into a halt of this launch. */
CHPL_GPU_KERNEL void chg_check_halt(int *flag) {
  if (*flag) {
    *flag = 0;
    chpl_gpu_halt(0, 0);
  }
}

/* Notes that nothing before this ticket has halted, if that is so. */
CHPL_GPU_KERNEL void chg_note_no_halt(uint64_t *since, uint64_t ticket) {
  extern int chpl_haltFlag;
  if (!chpl_haltFlag)
    __atomic_store_n(since, ticket, __ATOMIC_RELAXED);
}
