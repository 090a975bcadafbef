/* What a double exports for tests, which find it with dlsym. A real driver has none of it. */
#ifndef DOUBLE_PROBE_H
#define DOUBLE_PROBE_H

#include <stdbool.h>
#include <stdint.h>

/* Calls so far of the entry points whose names start with `prefix`. */
uint64_t gpu_double_calls(const char *prefix);
/* The live objects whose kind has this word: stream, event, module, graph or block. */
uint64_t gpu_double_objects(const char *kind);
/* HIP only: whether anything has set the device up. */
bool gpu_double_has_used(int device);

#endif
