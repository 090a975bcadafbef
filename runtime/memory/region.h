/* What an address belongs to. */
#ifndef CHG_REGION_H
#define CHG_REGION_H

#include "runtime/device/device.h"

typedef enum {
  OWNER_NOBODY,       /* NULL, or ordinary host memory */
  OWNER_CALLER,       /* a block that we allocated for the program */
  OWNER_RUNTIME,      /* one of our own buffers */
  OWNER_IMAGE,        /* a global */
  OWNER_VENDOR,       /* another library allocated or registered it */
  OWNER_REGISTRATION, /* chpl_gpu_hostmem_register */
  OWNER_POOL,         /* in a slab of ours, but in no live block */
} owner_t;

typedef struct {
  chpl_gpu_ptr_kind_t kind;
  gpu_memory_t memory;
  owner_t owner;
  int device; /* -1 for none */
  char *base;
  size_t size;
  site_t site;     /* of the allocation */
  uint64_t serial; /* of a block: differs once it is freed, moved, or shrunk */
  /* What the driver holds as one piece around the address, and where kernels see that. */
  char *mapping, *device_mapping;
  size_t mapping_size;
} region_t;

/* Finds an address's region. The driver is asked afresh about each address that is not ours. */
void chg_region_find(const void *address, region_t *region);

static inline bool chg_kind_is_host_accessible(chpl_gpu_ptr_kind_t kind) {
  return kind != CHPL_GPU_PTR_NONE && kind != CHPL_GPU_PTR_DEVICE;
}

/* Whether all `size` bytes are inside one piece that the driver knows. */
static inline bool chg_region_maps(const region_t *region, const void *address, size_t size) {
  size_t offset = (uintptr_t)address - (uintptr_t)region->mapping;
  return offset < region->mapping_size && size <= region->mapping_size - offset;
}

/* Gives where kernels see an address, which the region must map. */
static inline void *chg_region_device_address(const region_t *region, const void *address) {
  return region->device_mapping + ((const char *)address - region->mapping);
}

typedef struct {
  char text[512];
} region_words_t;

/* Gives words such as "a device block of 64 bytes, allocated at a.c:3". */
region_words_t chg_region_describe(const region_t *region);

/* Describes an address that is in no live block, and the block that was last there if it is known.
 */
region_words_t chg_region_describe_vacant(const void *address, const region_t *region);

/* Finds the region, and refuses NULL, freed memory or a range that runs out of a block. `role`
 * names the range in the message, as in "the copy's source". */
status_t chg_region_of_range(const void *address, size_t size, const char *role, region_t *region);
/* Does as chg_region_of_range and also refuses device memory, for a range that the host touches. */
status_t chg_region_require_host(const void *address, size_t size, const char *role);

#endif
