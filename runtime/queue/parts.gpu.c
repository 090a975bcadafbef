/* The kernels that go before and after one of the program's, as parts of its launch. */
#include <chpl-gpu-device.h>

#include "runtime/queue/parts.h"

/* Writes bytes that came as a parameter into device memory. */
CHPL_GPU_KERNEL void chg_put(uint64_t *to, put_words_t from) {
  int64_t i = chpl_gpu_global_id();
  to[i] = from.words[i];
}

/* Does the same from a smaller parameter, which starts sooner. */
CHPL_GPU_KERNEL void chg_put_few(uint64_t *to, few_words_t from) {
  int64_t i = chpl_gpu_global_id();
  uint64_t bit = UINT64_C(1) << i;
  to[i] = from.present & bit ? from.words[__builtin_popcountll(from.present & (bit - 1))] : 0;
}

/* Brings back host-registered variables, and turns a ready-made image's chpl_haltFlag, if given,
 * into a halt of this launch. Like any small kernel, it then signals. */
CHPL_GPU_KERNEL void chg_finish(int *flag, fetch_t fetch) {
  uint64_t i = (uint64_t)chpl_gpu_global_id();
  bool has_halted = i + 1 >= fetch.count && flag && *flag;
  if (i < fetch.count && *fetch.words[i].from != fetch.words[i].old)
    *fetch.words[i].to = *fetch.words[i].from;
  if (has_halted) {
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
