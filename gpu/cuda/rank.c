/* Which code a device can run, and which of it is best. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/context.h"
#include "gpu/cuda/operations.h"

/* Machine code needs no compiling, so any beats all PTX. Then newer wins, then more specific. */
enum { RANK_PTX = 1 << 12, RANK_CUBIN = 1 << 16, NEWEST_TARGET = 999 };

/* `target` starts with one such as "sm_90a" or "compute_100f". */
static int rank_target(const cuda_device_t *device, const char *target) {
  bool cubin = strncmp(target, "sm_", strlen("sm_")) == 0;
  if (!cubin && strncmp(target, "compute_", strlen("compute_")) != 0)
    return 0;
  const char *digits = strchr(target, '_') + 1;
  char *suffix = NULL;
  long built_for = strtol(digits, &suffix, 10);
  int capability = device->major * 10 + device->minor;
  if (!isdigit((unsigned char)*digits) || built_for > NEWEST_TARGET || built_for > capability)
    return 0;
  /* "a" code is for exactly one GPU. "f" code, like any cubin, is for the rest of its family. */
  bool exact = *suffix == 'a';
  bool family = *suffix == 'f';
  if ((exact && built_for != capability) || ((cubin || family) && built_for / 10 != device->major))
    return 0;
  return (cubin ? RANK_CUBIN : RANK_PTX) + (int)built_for * 4 + exact * 2 + family;
}

int chg_cuda_rank_code(int device, const code_t *code) {
  if (code->format != CODE_PTX && code->format != CODE_CUBIN && code->format != CODE_FATBIN)
    return 0;
  int best = 0;
  for (const char *target = code->target; *target; target += strcspn(target, ", ")) {
    target += strspn(target, ", ");
    int rank = rank_target(&chg_cuda_devices[device], target);
    if (rank > best)
      best = rank;
  }
  return best;
}
