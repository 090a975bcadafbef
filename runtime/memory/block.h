/* The registry of the memory that the runtime holds, and getting it from the back end. */
#ifndef CHG_BLOCK_H
#define CHG_BLOCK_H

#include "runtime/memory/region.h"

typedef struct {
  device_t *device;
  chpl_gpu_ptr_kind_t kind;
  gpu_memory_t memory;
  owner_t owner;
  size_t size, alignment; /* size > 0; a power of two, or 0 */
  site_t site;
} block_request_t;

status_t chg_block_alloc(const block_request_t *request, char **base);
/* Takes the block or global that starts here, which no work uses. False if there is none. */
bool chg_block_free(const void *base);
/* Leaves `region` alone if the address is in no block. */
bool chg_block_find(const void *address, region_t *region);
/* The alignment that the block was asked for. */
size_t chg_block_alignment(const void *base);
/* Makes an image's global known. Doing so again changes nothing. */
status_t chg_block_add_global(const device_t *device, char *base, size_t size);
void chg_blocks_release_all(void);

/* The runtime's own device or pinned buffers, which count against no limit. */
status_t chg_internal_alloc(device_t *device, gpu_memory_t memory, size_t size, char **base);
void chg_internal_free(void *base); /* NULL is fine */

#endif
