/* What the CPU's loop over the turns of a grid-stride loop shares with the kernel. */
#ifndef CHG_DEVICE_TURNS_H
#define CHG_DEVICE_TURNS_H

#include "gpu/kernel_abi.h"

/* The thread and its guards are given this in the place of a cpu_thread_t. */
typedef struct {
  cpu_thread_t self;
  uint64_t room, step; /* from the guards: the bound less the first thread's start, and the step */
  uint64_t gain;       /* for the thread: what its counter has gained */
} turns_t;

#endif
