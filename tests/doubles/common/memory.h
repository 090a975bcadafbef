/* The memory that a double has handed out or been told about. */
#ifndef DOUBLE_MEMORY_H
#define DOUBLE_MEMORY_H

#include "tests/doubles/common/core.h"

/* Bits, so that a call can say which kinds it takes. */
typedef enum {
  DBL_DEVICE = 1,
  DBL_POOLED = 2, /* device memory from a stream-ordered allocator */
  DBL_GLOBAL = 4, /* a module's variable */
  DBL_MANAGED = 8,
  DBL_PINNED = 16,
  DBL_REGISTERED = 32,
  DBL_ON_DEVICE = DBL_DEVICE | DBL_POOLED | DBL_GLOBAL,
  DBL_ON_HOST = DBL_PINNED | DBL_REGISTERED,
} dbl_kind_t;

typedef struct {
  dbl_kind_t kind;
  dbl_context_t *context;
  char *base;        /* where the bytes are */
  char *device_base; /* differs only for memory that is not registered in place */
  size_t size;
  unsigned flags; /* the vendor's */
} dbl_block_t;

/* The live block that has this address on the host or the device, or NULL. */
dbl_block_t *dbl_block_at(const void *address);
/* Some live block that overlaps the range, or NULL. */
dbl_block_t *dbl_block_in(const void *start, size_t size);
size_t dbl_block_offset(const dbl_block_t *block, const void *address);

/* Blocks are aligned to 256 and no better, start with junk, and have no page after their last.
 * An address is never used twice. */
int dbl_alloc(dbl_context_t *context, dbl_kind_t kind, size_t size, dbl_block_t **block);
int dbl_register(dbl_context_t *context, void *base, size_t size, dbl_block_t **block);
/* Frees or unregisters, after waiting for the block's context as real drivers may. */
int dbl_release(void *base, unsigned kinds);
size_t dbl_memory_total(void);
size_t dbl_memory_free(int device);

/* For a module's variable, which its module owns. */
dbl_block_t *dbl_global_add(dbl_context_t *context, void *base, size_t size);
void dbl_global_remove(dbl_block_t *block);

/* Checks one side of a copy, and changes *address to where the bytes are. *block is NULL for
 * pageable memory. */
int dbl_resolve(char **address, size_t size, const dbl_block_t **block);
/* Checks a value that a kernel receives, in case it is an address, and changes it likewise. */
int dbl_resolve_argument(const dbl_context_t *context, char **address);

/* Device memory faults on every thread but those that ask for it here, and those that they start.
 * Where the machine has no protection keys, nothing faults. */
void dbl_act_as_device(bool device);
/* Without concurrent managed access, managed memory is device memory from a launch until the host
 * has seen all work end. */
void dbl_hide_managed(bool hide);
/* A program that protects pinned pages does not stop a GPU. So a kernel that faults in a pinned
 * block opens it, for the host too. False for any other address. */
bool dbl_reopen_pinned(const void *address);

#endif
