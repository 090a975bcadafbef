/* Tells bytes that cannot change, because they are constants of a loaded program or library. */
#ifndef CHG_MLIR_CONSTANTS_H
#define CHG_MLIR_CONSTANTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Never 0. It changes whenever a library is unloaded. */
uint64_t chg_constants_era(void);
/* The answer holds until the era changes. */
bool chg_constants_hold(const void *bytes, size_t size);

#endif
