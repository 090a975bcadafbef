#include "runtime/memory/pending.h"

#include <stdlib.h>

#include "runtime/base/backoff.h"
#include "runtime/memory/remote_frees.h"

/* Searching a queue is cheap while no more than this many of its entries stay pending. */
enum { SHORT_QUEUE = 64 };

/* A freed block that several streams may still use. It waits in the queue of its last sync point.
 */
typedef struct waiter {
  struct waiter *next;
  extent_t *extent;
  unfinished_t work;
} waiter_t;

static gap_queue_t *find_queue(heap_t *heap, const stream_t *stream,
                               const struct task_queue *task_queue) {
  gap_queue_t **link = &heap->queues, *queue;
  while ((queue = *link) && (queue->stream != stream || queue->task_queue != task_queue))
    link = &queue->next;
  if (queue && link != &heap->queues) {
    *link = queue->next;
    queue->next = heap->queues;
    heap->queues = queue;
  }
  return queue;
}

gap_queue_t *chg_pending_reusable(heap_t *heap, const block_request_t *request) {
  return request->task_queue ? find_queue(heap, request->stream, request->task_queue) : NULL;
}

bool chg_pending_provide(heap_t *heap) {
  return chg_objects_provide(&heap->spare_queues, sizeof(gap_queue_t)) &&
         chg_objects_provide(&heap->spare_waiters, sizeof(waiter_t));
}

static inline gap_queue_t *queue_for(heap_t *heap, sync_point_t point,
                                     const struct task_queue *task_queue) {
  gap_queue_t *queue = find_queue(heap, point.stream, task_queue);
  if (!queue) {
    queue = chg_objects_take(&heap->spare_queues);
    queue->next = heap->queues;
    queue->stream = point.stream;
    queue->task_queue = task_queue;
    queue->due = queue->newest = point.ticket;
    heap->queues = queue;
  }
  queue->due = MIN(queue->due, point.ticket);
  queue->newest = MAX(queue->newest, point.ticket);
  return queue;
}

static sync_point_t last_point(const waiter_t *waiter) {
  return waiter->work.points[waiter->work.count - 1];
}

static void enqueue_waiter(heap_t *heap, waiter_t *waiter) {
  gap_queue_t *queue = queue_for(heap, last_point(waiter), NULL);
  waiter->next = queue->waiters;
  queue->waiters = waiter;
}

void chg_pending_add(heap_t *heap, extent_t *extent, unfinished_t *work) {
  sync_point_t inherited = extent->busy;
  bool is_covered = work->count && work->points[0].stream == inherited.stream &&
                    work->points[0].ticket >= inherited.ticket;
  if (!is_covered && !chg_known_done(inherited))
    work->points[work->count++] = inherited;
  if (!work->count) {
    chg_heap_put(heap, extent, &heap->clean, 0);
  } else if (work->count == 1) {
    const struct task_queue *reuser = heap->kind == CHPL_GPU_PTR_DEVICE ? work->task_queue : NULL;
    chg_heap_put(heap, extent, queue_for(heap, work->points[0], reuser), work->points[0].ticket);
  } else {
    waiter_t *waiter = chg_objects_take(&heap->spare_waiters);
    *waiter = (waiter_t){.extent = extent, .work = *work};
    heap->waiting_bytes += extent->span;
    enqueue_waiter(heap, waiter);
  }
}

void chg_pending_free(heap_t *heap, extent_t *block, unfinished_t *work, site_t site) {
  heap->free_history[heap->freed_count++ % FREE_HISTORY_LENGTH] =
      (freed_block_t){block->start, block->size, block->site, site};
  chg_heap_revoke(heap, block);
  chg_pending_reclaim(heap);
  chg_pending_add(heap, block, work);
}

/* A lost device uses nothing. */
static ticket_t last_done(const gap_queue_t *queue) {
  ticket_t completed = queue->stream->completed;
  return completed < queue->newest && queue->stream->device->lost ? UINT64_MAX : completed;
}

/* Takes a waiter whose last sync point is done to its next stream's queue, or frees its block. */
static void move_on(heap_t *heap, waiter_t *waiter) {
  do
    waiter->work.count--;
  while (waiter->work.count && chg_known_done(last_point(waiter)));
  if (waiter->work.count) {
    heap->waiter_moves++;
    enqueue_waiter(heap, waiter);
  } else {
    heap->waiting_bytes -= waiter->extent->span;
    chg_heap_put(heap, waiter->extent, &heap->clean, 0);
    chg_objects_put(&heap->spare_waiters, waiter);
  }
}

__attribute__((cold)) static void settle_waiters(heap_t *heap) {
  waiter_t *moving = NULL, *waiter;
  for (gap_queue_t *queue = heap->queues; queue; queue = queue->next) {
    ticket_t done = last_done(queue);
    for (waiter_t **link = &queue->waiters; done >= queue->due && (waiter = *link);) {
      if (last_point(waiter).ticket > done) {
        link = &waiter->next;
      } else {
        *link = waiter->next;
        waiter->next = moving;
        moving = waiter;
      }
    }
  }
  while ((waiter = moving)) {
    moving = waiter->next;
    if (chg_objects_provide(&heap->spare_queues, sizeof(gap_queue_t)))
      move_on(heap, waiter);
    else /* The waiter returns to its old queue until the host has memory again. */
      enqueue_waiter(heap, waiter);
  }
}

/* Frees the queue's gaps that are done, and finds when to search it next. */
static void settle_queue(heap_t *heap, gap_queue_t *queue) {
  ticket_t done = last_done(queue);
  if (done < queue->due)
    return;
  queue->due = queue->newest;
  size_t staying = 0;
  for (extent_t *gap = chg_bins_from(&queue->bins, 0), *next; gap; gap = next) {
    next = chg_bins_next(&queue->bins, gap);
    if (gap->busy.ticket > done) {
      queue->due = MIN(queue->due, gap->busy.ticket);
      staying++;
    } else {
      chg_heap_withdraw(gap);
      chg_heap_put(heap, gap, &heap->clean, 0);
    }
  }
  for (const waiter_t *waiter = queue->waiters; waiter; waiter = waiter->next, staying++)
    queue->due = MIN(queue->due, last_point(waiter).ticket);
  /* Searching a long queue after every ticket would take quadratic time. */
  if (staying > SHORT_QUEUE && queue->due > done)
    queue->due += (queue->newest - queue->due) / 2;
}

void chg_pending_settle(heap_t *heap) {
  if (heap->waiting_bytes)
    settle_waiters(heap);
  for (gap_queue_t **link = &heap->queues, *queue; (queue = *link);) {
    settle_queue(heap, queue);
    if (queue->bins.bytes || queue->waiters) {
      link = &queue->next;
    } else {
      *link = queue->next;
      chg_objects_put(&heap->spare_queues, queue);
    }
  }
}

void chg_pending_widen(heap_t *heap, gap_queue_t *queue) {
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
  size_t bytes = heap->waiting_bytes;
  for (const gap_queue_t *queue = heap->queues; queue; queue = queue->next)
    bytes += queue->bins.bytes;
  return bytes;
}

/* Settles, asks each queue's stream without the lock, and settles again. A poll asks about the due
 * ticket, which makes a stream that never drains show its progress. A wait is by polling too, since
 * the stream may be another task's, and be destroyed meanwhile. */
static status_t ask_streams(heap_t *heap, bool waits, bool *any_is_pending, bool *any_moved) {
  ARRAY_OF(sync_point_t) points = {0};
  status_t status = CHPL_GPU_OK;
  chg_heap_lock(heap);
  *any_is_pending |= heap->queues != NULL;
  chg_pending_settle(heap);
  uint64_t moves = heap->waiter_moves;
  for (const gap_queue_t *queue = heap->queues;
       queue && (status = ARRAY_RESERVE(points, points.count + 1)) == CHPL_GPU_OK;
       queue = queue->next)
    points.items[points.count++] =
        (sync_point_t){queue->stream, waits ? queue->newest : queue->due};
  seqlock_drop(&heap->lock);
  *any_moved = false;
  if (!points.items)
    return status;
  for (size_t i = 0; i < points.count && status == CHPL_GPU_OK; i++)
    status = chg_unless_lost(waits ? chg_await(points.items[i])
                                   : chg_poll_passively(points.items[i], &(bool){false}));
  free(points.items);
  chg_heap_lock(heap);
  chg_pending_settle(heap);
  *any_moved = heap->waiter_moves != moves;
  seqlock_drop(&heap->lock);
  return status;
}

/* Each round takes every waiter past one more of its streams. */
static status_t ask_until_settled(heap_t *heap, bool waits, bool *any_is_pending) {
  bool any_moved = true;
  for (int round = 0; round <= MAX_UNFINISHED && any_moved; round++)
    TRY(ask_streams(heap, waits, any_is_pending, &any_moved));
  return CHPL_GPU_OK;
}

void chg_pending_poll(heap_t *heap) {
  /* After a failure, what was not seen to be done stays pending. */
  (void)ask_until_settled(heap, false, &(bool){false});
}

status_t chg_pending_wait(heap_t *heap, bool *waited) {
  for (backoff_t backoff = {0}; heap->is_packing; chg_pause(&backoff))
    *waited = true;
  return ask_until_settled(heap, true, waited);
}
