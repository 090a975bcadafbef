/* Streams and events. Each stream has a thread, which starts its work late unless somebody waits,
 * so that a caller who forgets to wait sees old data. Handles are checked here. */
#ifndef DOUBLE_STREAM_H
#define DOUBLE_STREAM_H

#include "tests/doubles/common/core.h"

typedef struct dbl_stream dbl_stream_t;
typedef struct dbl_event dbl_event_t;
typedef struct dbl_nodes dbl_nodes_t;

dbl_stream_t *dbl_stream_create(dbl_context_t *context);
/* Does not wait: queued work still runs. */
int dbl_stream_destroy(dbl_stream_t *stream);
int dbl_stream_context(dbl_stream_t *stream, dbl_context_t **context);
int dbl_stream_query(dbl_stream_t *stream);
int dbl_stream_wait(dbl_stream_t *stream);

/* Runs on the stream's thread without the lock. A failure loses the device. */
typedef int (*dbl_work_t)(void *argument);
/* Takes over `argument`, which is from dbl_new. Work is skipped once the device is lost. */
void dbl_stream_queue(dbl_stream_t *stream, dbl_work_t work, void *argument);

/* While a stream is captured it keeps its work. Waits and events are then violations. */
int dbl_capture_begin(dbl_stream_t *stream);
int dbl_capture_end(dbl_stream_t *stream, dbl_nodes_t **nodes);
bool dbl_is_captured(const dbl_stream_t *stream);

/* A pageable source is read now. A copy that ends in pageable memory, or stays on the host, waits.
 */
int dbl_copy(dbl_stream_t *stream, void *dst, const void *src, size_t size);
int dbl_set(dbl_stream_t *stream, void *address, uint8_t value, size_t size);
/* Device -1 is the host. */
int dbl_signal(dbl_stream_t *stream, void *address, uint64_t value);
int dbl_prefetch(dbl_stream_t *stream, const void *address, size_t size, int device);
int dbl_call_back(dbl_stream_t *stream, void (*function)(void *), void *argument);

/* An event that was never recorded is complete. */
dbl_event_t *dbl_event_create(dbl_context_t *context, bool is_timer);
int dbl_event_destroy(dbl_event_t *event);
int dbl_event_record(dbl_event_t *event, dbl_stream_t *stream);
int dbl_event_query(dbl_event_t *event);
int dbl_event_wait(dbl_event_t *event);
/* A violation if it was last recorded on a stream that is gone. */
int dbl_event_check_stream(const dbl_event_t *event);
/* Both must be timers of one context, and done. */
int dbl_event_elapsed(dbl_event_t *from, dbl_event_t *to, float *milliseconds);
int dbl_stream_follow(dbl_stream_t *stream, dbl_event_t *event);

/* Waits for all of the context's streams. */
int dbl_synchronize(dbl_context_t *context);

#endif
