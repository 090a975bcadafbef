/* Compiled IR on disk. The cache only saves time, so nothing here fails: docs/ir.md has its rules.
 */
#ifndef CHG_JIT_CACHE_H
#define CHG_JIT_CACHE_H

#include "runtime/jit/blake2.h"
#include "runtime/jit/files.h"

bool chg_cache_find(const digest_t *key, blob_t *container);
void chg_cache_store(const digest_t *key, blob_t container);

#endif
