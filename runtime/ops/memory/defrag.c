/* chpl_gpu_mem_defrag: checking its list, and updating it. */
#include <stdlib.h>

#include "runtime/ops/memory/allocate.h"
#include "runtime/ops/memory/deferred.h"
#include "runtime/ops/memory/packing.h"
#include "runtime/ops/memory/tracking.h"

/* Marks a listed block as movable. Leaves `item` alone for a block that is the vendor's. */
static status_t enlist(task_t *task, void **holder, movable_t *item) {
  region_t region;
  TRY(chg_find_whole_block(task, *holder, "move", &region));
  extent_t *block = chg_block_lock(*holder);
  if (!block)
    return CHPL_GPU_OK;
  bool is_mapped = block->views, is_listed = block->holder;
  if (!is_mapped && !is_listed) {
    block->holder = holder;
    item->block = block;
  }
  seqlock_drop(&block->slab->heap->lock);
  if (is_mapped)
    return chg_refuse_mapped("move", &region);
  REQUIRE(!is_listed, "cannot move %p: it is listed twice, and is %s", *holder,
          chg_region_describe(&region).text);
  return CHPL_GPU_OK;
}

static status_t check_and_pack(task_t *task, void **blocks, size_t n, movable_t *items,
                               bool *is_packed) {
  TRY(chg_region_require_host((void *)blocks, n * sizeof *blocks, "the list of blocks"));
  size_t count = 0;
  for (size_t i = 0; i < n; i++) {
    if (blocks[i])
      TRY(enlist(task, &blocks[i], &items[count]));
    count += items[count].block != NULL;
  }
  region_t list;
  if (chg_block_find((void *)blocks, &list) && list.owner == OWNER_CALLER)
    for (size_t i = 0; i < count; i++)
      REQUIRE(items[i].block->start != (uintptr_t)list.base,
              "cannot move %p: the list of blocks is inside it", (void *)list.base);
  TRY(chg_task_wait_all(task));
  chg_streams_yield_until_done(NULL);
  chg_devices_drain();
  if (!chg_runtime.settings[SETTING_POOL].number)
    return CHPL_GPU_OK;
  *is_packed = true;
  for (size_t i = 0; i < n; i++)
    chg_track_free(task, blocks[i]);
  return chg_pack_blocks(task, items, count);
}

static status_t defrag(task_t *task, void **blocks, size_t n) {
  TRY(chg_require_immediate(task, "move blocks"));
  chg_deferred_free(true);
  if (!n)
    return CHPL_GPU_OK;
  REQUIRE(blocks, "the list of %zu blocks is NULL", n);
  movable_t *items = calloc(n, sizeof *items);
  if (!items)
    return chg_fail_no_host_memory(n * sizeof *items);
  bool is_packed = false;
  status_t status = check_and_pack(task, blocks, n, items, &is_packed);
  for (size_t i = 0; i < n && items[i].block; i++) {
    seqlock_t *lock = &items[i].block->slab->heap->lock;
    seqlock_take(lock);
    void *start = *items[i].block->holder = (void *)items[i].block->start;
    items[i].block->holder = NULL;
    seqlock_drop(lock);
    if (is_packed)
      chg_track_alloc(task, start, items[i].block->size, 0);
  }
  free(items);
  return status;
}

chpl_gpu_status_t chpl_gpu_mem_defrag(void **blocks, size_t n, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, defrag(task, blocks, n));
}
