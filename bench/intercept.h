/* Counts what the runtime asks of malloc and of the CUDA driver. A program that links this needs
 * the runtime's own objects and -Wl,--wrap=dlsym, and is no good for timing. */
#ifndef BENCH_INTERCEPT_H
#define BENCH_INTERCEPT_H

#include <stdint.h>

typedef enum { CALL_MALLOC, CALL_DRIVER_ALLOCATION, CALL_DRIVER_LOOK_UP, CALL_KINDS } call_kind_t;

/* Calls from every thread count, from a start until the stop that adds them to `totals`. */
void intercept_start(void);
void intercept_stop(uint64_t totals[CALL_KINDS]);

#endif
