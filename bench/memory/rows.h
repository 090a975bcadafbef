/* The rows of the pool's benchmark that have files of their own. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "bench/driver.h"

/* A function of the driver that has one version only. Ends the program if it is missing. */
void *driver_function(const char *name);
#define DRIVER_FUNCTION(name) ((__typeof__(name) *)driver_function(#name))

void compare_queries(void);
void compare_threads(void);

#endif
