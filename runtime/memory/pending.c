#include "runtime/memory/pending.h"

#include <stdlib.h>

#include "runtime/core/wait.h"
#include "runtime/memory/inbox.h"
#include "runtime/memory/obituaries.h"

/* A freed block that several streams may still use. */
typedef struct waiter {
  struct waiter *next;
  extent_t *extent;
  unfinished_t work;
} waiter_t;

static queue_t *find_queue(heap_t *heap, const stream_t *stream, const lane_t *lane) {
  queue_t **link = &heap->queues, *queue;
  while ((queue = *link) && (queue->stream != stream || queue->lane != lane))
    link = &queue->next;
  if (queue && link != &heap->queues) {
    *link = queue->next;
    queue->next = heap->queues;
    heap->queues = queue;
  }
  return queue;
}

queue_t *chg_pending_of_lane(heap_t *heap, const lane_t *lane) {
  return lane ? find_queue(heap, lane->stream, lane) : NULL;
}

bool chg_pending_provide(heap_t *heap) {
  return chg_stock_provide(&heap->queue_stock, sizeof(queue_t)) &&
         chg_stock_provide(&heap->waiter_stock, sizeof(waiter_t));
}

static void add_to_queue(heap_t *heap, extent_t *extent, moment_t moment, const lane_t *lane) {
  queue_t *queue = find_queue(heap, moment.stream, lane);
  if (!queue) {
    queue = chg_stock_take(&heap->queue_stock);
    queue->next = heap->queues;
    queue->stream = moment.stream;
    queue->lane = lane;
    queue->oldest = queue->newest = moment.ticket;
    heap->queues = queue;
  }
  queue->oldest = MIN(queue->oldest, moment.ticket);
  queue->newest = MAX(queue->newest, moment.ticket);
  chg_heap_put(heap, extent, queue, moment.ticket);
}

void chg_pending_add(heap_t *heap, extent_t *extent, unfinished_t *work) {
  moment_t inherited = extent->busy;
  bool is_covered = work->count && work->moments[0].stream == inherited.stream &&
                    work->moments[0].ticket >= inherited.ticket;
  if (!is_covered && !chg_known_done(inherited))
    work->moments[work->count++] = inherited;
  if (!work->count) {
    chg_heap_put(heap, extent, &heap->clean, 0);
  } else if (work->count == 1) {
    add_to_queue(heap, extent, work->moments[0],
                 heap->kind == CHPL_GPU_PTR_DEVICE ? work->lane : NULL);
  } else {
    waiter_t *waiter = chg_stock_take(&heap->waiter_stock);
    waiter->next = heap->waiters;
    waiter->extent = extent;
    waiter->work = *work;
    heap->waiters = waiter;
  }
}

void chg_pending_free(heap_t *heap, extent_t *block, unfinished_t *work, site_t site) {
  chg_obituary_write(heap, block, site);
  chg_heap_revoke(heap, block);
  chg_pending_glance(heap);
  chg_pending_add(heap, block, work);
}

/* A lost device uses nothing. */
static ticket_t last_done(const stream_t *stream, ticket_t wanted) {
  ticket_t completed = stream->completed;
  return completed < wanted && stream->device->lost ? UINT64_MAX : completed;
}

static void settle_queue(heap_t *heap, queue_t *queue) {
  ticket_t done = last_done(queue->stream, queue->newest);
  if (done < queue->oldest)
    return;
  queue->oldest = queue->newest;
  for (extent_t *gap = chg_bins_from(&queue->bins, 0), *next; gap; gap = next) {
    next = chg_bins_next(&queue->bins, gap);
    if (gap->busy.ticket > done) {
      queue->oldest = MIN(queue->oldest, gap->busy.ticket);
    } else {
      chg_heap_withdraw(gap);
      chg_heap_put(heap, gap, &heap->clean, 0);
    }
  }
}

static bool is_done(unfinished_t *work) {
  for (; work->count; work->count--) {
    moment_t moment = work->moments[work->count - 1];
    if (last_done(moment.stream, moment.ticket) < moment.ticket)
      return false;
  }
  return true;
}

void chg_pending_settle(heap_t *heap) {
  for (queue_t **link = &heap->queues, *queue; (queue = *link);) {
    settle_queue(heap, queue);
    if (queue->bins.bytes) {
      link = &queue->next;
    } else {
      *link = queue->next;
      chg_stock_put(&heap->queue_stock, queue);
    }
  }
  for (waiter_t **link = &heap->waiters, *waiter; (waiter = *link);) {
    if (is_done(&waiter->work)) {
      *link = waiter->next;
      chg_heap_put(heap, waiter->extent, &heap->clean, 0);
      chg_stock_put(&heap->waiter_stock, waiter);
    } else {
      link = &waiter->next;
    }
  }
}

void chg_pending_widen(heap_t *heap, queue_t *queue) {
  extent_t *taken = NULL;
  for (extent_t *gap = chg_bins_from(&queue->bins, 0); gap;
       gap = chg_bins_next(&queue->bins, gap)) {
    extent_t *sides[] = {gap->before, gap->after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
      if (sides[i] && sides[i]->queue == &heap->clean) {
        chg_heap_withdraw(sides[i]);
        sides[i]->next = taken;
        taken = sides[i];
      }
    }
  }
  for (extent_t *gap; (gap = taken);) {
    taken = gap->next;
    chg_heap_put(heap, gap, queue, 0);
  }
}

size_t chg_pending_bytes(const heap_t *heap) {
  size_t bytes = 0;
  for (const queue_t *queue = heap->queues; queue; queue = queue->next)
    bytes += queue->bins.bytes;
  for (const waiter_t *waiter = heap->waiters; waiter; waiter = waiter->next)
    bytes += waiter->extent->span;
  return bytes;
}

/* The tickets of one stream that frees wait for. */
typedef struct {
  stream_t *stream;
  ticket_t oldest, newest;
} awaited_t;

typedef struct {
  awaited_t *items;
  size_t count, capacity;
} awaited_list_t;

static status_t note(awaited_list_t *list, stream_t *stream, ticket_t oldest, ticket_t newest) {
  for (size_t i = 0; i < list->count; i++) {
    awaited_t *item = &list->items[i];
    if (item->stream == stream) {
      *item = (awaited_t){stream, MIN(item->oldest, oldest), MAX(item->newest, newest)};
      return CHPL_GPU_OK;
    }
  }
  TRY(chg_array_reserve((void *)&list->items, &list->capacity, list->count + 1, sizeof(awaited_t)));
  list->items[list->count++] = (awaited_t){stream, oldest, newest};
  return CHPL_GPU_OK;
}

static status_t note_all(const heap_t *heap, awaited_list_t *list) {
  for (const queue_t *queue = heap->queues; queue; queue = queue->next)
    TRY(note(list, queue->stream, queue->oldest, queue->newest));
  for (const waiter_t *waiter = heap->waiters; waiter; waiter = waiter->next)
    for (const moment_t *at = waiter->work.moments; at < waiter->work.moments + waiter->work.count;
         at++)
      TRY(note(list, at->stream, at->ticket, at->ticket));
  return CHPL_GPU_OK;
}

/* Settles, asks about each stream that is still awaited, and settles again. */
static status_t pursue(heap_t *heap, status_t (*ask)(const awaited_t *), bool *asked) {
  awaited_list_t list = {0};
  chg_heap_lock(heap);
  *asked |= heap->queues || heap->waiters;
  chg_pending_settle(heap);
  status_t status = note_all(heap, &list);
  seqlock_drop(&heap->lock);
  if (!list.items)
    return status;
  for (size_t i = 0; i < list.count && status == CHPL_GPU_OK; i++)
    status = chg_unless_lost(ask(&list.items[i]));
  free(list.items);
  chg_heap_lock(heap);
  chg_pending_settle(heap);
  seqlock_drop(&heap->lock);
  return status;
}

/* Asking about the oldest makes a stream that never drains show its progress. */
static status_t poll_oldest(const awaited_t *awaited) {
  bool done;
  return chg_glance((moment_t){awaited->stream, awaited->oldest}, &done);
}

/* By polling, since the stream may be another task's, and be destroyed meanwhile. */
static status_t wait_for_newest(const awaited_t *awaited) {
  return chg_await((moment_t){awaited->stream, awaited->newest});
}

void chg_pending_poll(heap_t *heap) {
  (void)pursue(heap, poll_oldest, &(bool){false}); /* what is not seen to be done stays pending */
}

status_t chg_pending_wait(heap_t *heap, bool *waited) {
  for (patience_t patience = {0}; PEEK(heap->is_packing); chg_pause(&patience))
    *waited = true;
  return pursue(heap, wait_for_newest, waited);
}
