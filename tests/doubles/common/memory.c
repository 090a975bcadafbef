/* Keeps the books of memory, and lets the hardware catch what they cannot. */
#include "tests/doubles/common/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 256, JUNK = 0xa5, JUNK_BYTES = 1 << 20 };
static const size_t most_host_memory = (size_t)64 << 30;

typedef struct record record_t;

typedef struct {
  char *start;
  size_t size;
  record_t *record;
} range_t;

/* The record of a freed block stays in the tree, so that a stale address is known for one. */
struct record {
  dbl_object_t object;
  dbl_block_t block;
  range_t range, alias;
  bool freed;
};

static void *ranges;
static size_t device_bytes[DBL_MAX_DEVICES];
static bool managed_hidden;

static int by_overlap(const void *left, const void *right) {
  const range_t *a = left;
  const range_t *b = right;
  if ((uintptr_t)a->start < (uintptr_t)b->start)
    return (uintptr_t)b->start - (uintptr_t)a->start < a->size ? 0 : -1;
  return (uintptr_t)a->start - (uintptr_t)b->start < b->size ? 0 : 1;
}

static record_t *overlapping(const void *start, size_t size) {
  range_t **found = tfind(&(range_t){.start = (char *)start, .size = size}, &ranges, by_overlap);
  return found ? (*found)->record : NULL;
}

static dbl_block_t *enter(record_t *record, dbl_block_t block) {
  record->block = block;
  record->range = (range_t){block.base, block.size, record};
  record->alias = (range_t){block.device_base, block.size, record};
  dbl_needed(tsearch(&record->range, &ranges, by_overlap));
  dbl_needed(tsearch(&record->alias, &ranges, by_overlap));
  return &record->block;
}

static void forget(record_t *record) {
  tdelete(&record->range, &ranges, by_overlap);
  tdelete(&record->alias, &ranges, by_overlap);
  free(record);
}

dbl_block_t *dbl_block_in(const void *start, size_t size) {
  record_t *record = overlapping(start, size);
  return record && !record->freed ? &record->block : NULL;
}

dbl_block_t *dbl_block_at(const void *address) {
  return dbl_block_in(address, 1);
}

size_t dbl_block_offset(const dbl_block_t *block, const void *address) {
  size_t offset = (uintptr_t)address - (uintptr_t)block->base;
  return offset < block->size ? offset : (uintptr_t)address - (uintptr_t)block->device_base;
}

/* ---- Pages ---- */

static int device_key = -1;

__attribute__((constructor)) static void take_key(void) {
  device_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
}

void dbl_act_as_device(bool device) {
  if (device_key >= 0)
    pkey_set(device_key, device ? 0 : PKEY_DISABLE_ACCESS);
}

static size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

static range_t pages_of(char *base, size_t size) {
  size_t page = (size_t)getpagesize();
  size_t lead = (uintptr_t)base % page;
  return (range_t){.start = base - lead, .size = round_up(lead + size, page)};
}

/* Addresses that fault. With a `start`, they replace what was there. */
static char *reserve(char *start, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (start ? MAP_FIXED : 0);
  char *reserved = mmap(start, size, PROT_NONE, flags, -1, 0);
  return dbl_needed(reserved == MAP_FAILED ? NULL : reserved);
}

static void open_pages(const dbl_block_t *block, bool to_host) {
  range_t pages = pages_of(block->base, block->size);
  int key = device_key >= 0 && to_host ? 0 : device_key;
  if (pkey_mprotect(pages.start, pages.size, PROT_READ | PROT_WRITE, key) != 0)
    dbl_needed(NULL);
}

static void protect_if_managed(const void *node, VISIT visit, int depth) {
  (void)depth;
  const record_t *record = (*(range_t *const *)node)->record;
  if ((visit == postorder || visit == leaf) && !record->freed && record->block.kind == DBL_MANAGED)
    open_pages(&record->block, !managed_hidden);
}

void dbl_hide_managed(bool hide) {
  if (dbl_settings.concurrent_managed || hide == managed_hidden)
    return;
  managed_hidden = hide;
  twalk(ranges, protect_if_managed);
}

bool dbl_reopen_pinned(const void *address) {
  const dbl_block_t *block = dbl_block_at(address);
  if (!block || block->kind != DBL_PINNED)
    return false;
  open_pages(block, true);
  return true;
}

/* ---- Blocks ---- */

size_t dbl_memory_total(void) {
  return (size_t)dbl_settings.memory_mib << 20;
}

size_t dbl_memory_free(int device) {
  return dbl_memory_total() - device_bytes[device];
}

static void destroy_block(dbl_object_t *object) {
  record_t *record = (record_t *)object;
  const dbl_block_t *block = &record->block;
  if (block->kind == DBL_REGISTERED) {
    forget(record);
    return;
  }
  if (block->kind & DBL_ON_DEVICE)
    device_bytes[block->context->device] -= block->size;
  range_t pages = pages_of(block->base, block->size);
  reserve(pages.start, pages.size);
  record->freed = true;
}

static const dbl_class_t block_class = {"block of memory", destroy_block};

int dbl_alloc(dbl_context_t *context, dbl_kind_t kind, size_t size, dbl_block_t **block) {
  if (size == 0)
    return dbl_violation(DBL_INVALID_VALUE, "the size is 0");
  bool on_device = kind & DBL_ON_DEVICE;
  size_t free_bytes = dbl_memory_free(context->device);
  if (kind == DBL_MANAGED && !dbl_settings.concurrent_managed && size > free_bytes)
    return dbl_violation(DBL_OUT_OF_MEMORY, "this device cannot oversubscribe managed memory");
  if (size > (on_device ? free_bytes : most_host_memory))
    return DBL_OUT_OF_MEMORY;
  if (on_device)
    device_bytes[context->device] += size;
  size_t page = (size_t)getpagesize();
  char *base =
      reserve(NULL, round_up(size, page) + page) + round_up(size, page) - round_up(size, ALIGNMENT);
  *block = enter(dbl_object_new(&block_class, context, sizeof(record_t)),
                 (dbl_block_t){kind, context, base, base, size, 0});
  open_pages(*block, true);
  memset(base, JUNK, size < JUNK_BYTES ? size : JUNK_BYTES);
  if (on_device || (kind == DBL_MANAGED && managed_hidden))
    open_pages(*block, false);
  return DBL_OK;
}

int dbl_register(dbl_context_t *context, void *base, size_t size, dbl_block_t **block) {
  if (!base || size == 0)
    return dbl_violation(DBL_INVALID_VALUE, "the range is empty");
  const record_t *other = overlapping(base, size);
  if (other && other->block.kind == DBL_REGISTERED)
    return dbl_violation(DBL_ALREADY_REGISTERED, "%zu bytes at %p overlap the registration at %p",
                         size, base, (void *)other->block.base);
  if (other)
    return dbl_violation(DBL_INVALID_VALUE, "%p is the driver's own memory", base);
  /* Pages that are missing or read-only cannot be locked. An old kernel refuses even size 0. */
  range_t pages = pages_of(base, size);
  if (madvise(pages.start, pages.size, MADV_POPULATE_WRITE) != 0 &&
      madvise(pages.start, 0, MADV_POPULATE_WRITE) == 0)
    return DBL_INVALID_VALUE;
  char *mapped = base;
  if (!dbl_settings.registers_in_place)
    mapped = reserve(NULL, pages.size) + (mapped - pages.start);
  *block = enter(dbl_object_new(&block_class, context, sizeof(record_t)),
                 (dbl_block_t){DBL_REGISTERED, context, base, mapped, size, 0});
  return DBL_OK;
}

int dbl_release(void *base, unsigned kinds) {
  int refusal = kinds == DBL_REGISTERED ? DBL_NOT_REGISTERED : DBL_INVALID_VALUE;
  record_t *record = overlapping(base, 1);
  if (!record || record->freed)
    return dbl_violation(refusal, "%p %s", base, record ? "was freed already" : "is unknown");
  if (!(record->block.kind & kinds))
    return dbl_violation(DBL_INVALID_VALUE, "this call does not release memory from %s",
                         record->block.kind == DBL_GLOBAL ? "a module" : record->object.made_by);
  if (base != record->block.base)
    return dbl_violation(DBL_INVALID_VALUE, "%p is not the start of its block", base);
  if (record->block.kind != DBL_POOLED)
    DBL_TRY(dbl_context_wait(record->block.context));
  return dbl_object_destroy(&block_class, record);
}

dbl_block_t *dbl_global_add(dbl_context_t *context, void *base, size_t size) {
  return enter(dbl_new(sizeof(record_t)), (dbl_block_t){DBL_GLOBAL, context, base, base, size, 0});
}

void dbl_global_remove(dbl_block_t *block) {
  forget(overlapping(block->base, 1));
}

/* ---- Uses ---- */

int dbl_resolve(char **address, size_t size, const dbl_block_t **block) {
  const record_t *record = overlapping(*address, size);
  *block = record ? &record->block : NULL;
  if (!record)
    return *address ? DBL_OK : dbl_violation(DBL_INVALID_VALUE, "the address is NULL");
  if (record->freed)
    return dbl_violation(DBL_INVALID_VALUE, "%p was freed", (void *)*address);
  size_t offset = dbl_block_offset(*block, *address);
  if (offset >= record->block.size || size > record->block.size - offset)
    return dbl_violation(DBL_INVALID_VALUE, "%zu bytes at %p cross the edge of the %zu at %p", size,
                         (void *)*address, record->block.size, (void *)record->block.base);
  *address = record->block.base + offset;
  return DBL_OK;
}

int dbl_resolve_argument(const dbl_context_t *context, char **address) {
  const dbl_block_t *block = dbl_block_at(*address);
  if (!block)
    return DBL_OK;
  int owner = block->context->device;
  if (block->kind & DBL_ON_DEVICE && owner != context->device && !context->peer_enabled[owner])
    return dbl_violation(DBL_INVALID_VALUE, "device %d gets memory of device %d, without access",
                         context->device, owner);
  size_t offset = dbl_block_offset(block, *address);
  if (*address != block->device_base + offset)
    return dbl_violation(DBL_INVALID_VALUE, "a kernel gets the host address of registered memory");
  *address = block->base + offset;
  return DBL_OK;
}
