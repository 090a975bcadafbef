/* Copies between any kinds of memory, in the task's order. */
#ifndef CHG_COPY_H
#define CHG_COPY_H

#include "runtime/ops/copy/shape.h"
#include "runtime/queue/submit.h"

/* The communication id that verbose lines show for a call that has none. */
enum { NO_COMM_ID = -1 };

/* As memmove. Counts the copy, and waits where the interface says so. */
status_t chg_copy(task_t *task, void *dst, const void *src, size_t size, int32_t comm_id);
/* Neither counts nor raises a halt, and waits only where the host has to move bytes itself. */
status_t chg_copy_uncounted(task_t *task, void *dst, const void *src, size_t size);
/* As memmove, on the queue's device. If it `insists`, each piece is tried as INSIST does. */
status_t chg_move_on_device(task_queue_t *queue, gpu_place_t dst, gpu_place_t src, size_t size,
                            bool insists);
status_t chg_set(task_t *task, void *dst, uint8_t value, size_t size);

/* The strides and counts of a strided copy, as chpl_gpu_comm_put_strd takes them. */
typedef struct {
  const size_t *dst_strides, *src_strides, *counts;
  int32_t levels;
  size_t element_size;
} strides_t;

status_t chg_copy_strided(task_t *task, void *dst, const void *src, const strides_t *strides,
                          int32_t comm_id);
status_t chg_copy_strided_uncounted(task_t *task, void *dst, const void *src,
                                    const strides_t *strides);

typedef struct {
  shape_t shape; /* in bytes, with as few levels as can be */
  size_t size, dst_extent, src_extent;
} measures_t;

status_t chg_strides_measure(const strides_t *strides, measures_t *measures);

void chg_views_release_all(void);

#endif
