/* MLIR's streams and events. Both stand for its async tokens, and it may pass one for the other. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/mlir/call.h"

/* Generated code leaks a stream that it joins to another, and destroys one that it takes for an
 * event at each use. So a stream never ends, and past this many on a device they are shared, which
 * only adds order. */
enum { MAX_STREAMS = 32 };

typedef enum { TOKEN_STREAM = 1, TOKEN_EVENT, TOKEN_SPARE_EVENT } token_kind_t;

typedef struct token {
  token_kind_t kind;

  chpl_gpu_stream_t *stream;
  int device;
  /* These two only guide the choice of a stream. */
  size_t holders;
  atomic_bool may_be_busy;

  chpl_gpu_event_t *event; /* once it is recorded */
  struct token *next_spare;
} token_t;

typedef struct {
  token_t streams[MAX_STREAMS];
  size_t count, next_turn;
} device_streams_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device_streams_t *devices;
static token_t *spare_events;

static void lock_tokens(void) {
  pthread_mutex_lock(&lock);
}

static void unlock_tokens(void) {
  pthread_mutex_unlock(&lock);
}

/* A forked child must find the lock free, to reach the runtime's refusal. */
__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(lock_tokens, unlock_tokens, unlock_tokens);
}

static token_t *least_held(device_streams_t *device) {
  token_t *best = &device->streams[device->next_turn];
  for (size_t i = 1; i < MAX_STREAMS; i++) {
    token_t *token = &device->streams[(device->next_turn + i) % MAX_STREAMS];
    if (token->holders < best->holders)
      best = token;
  }
  device->next_turn = (size_t)(best - device->streams + 1) % MAX_STREAMS;
  return best;
}

static token_t *choose_stream(device_streams_t *device, int index) {
  token_t *token = device->streams;
  for (; token < device->streams + device->count; token++)
    if (!token->holders && !token->may_be_busy)
      return token;
  if (device->count == MAX_STREAMS)
    return least_held(device);
  if (!(token->stream = chpl_gpu_stream_create()))
    return NULL;
  token->kind = TOKEN_STREAM;
  token->device = index;
  device->count++;
  return token;
}

static token_t *take_stream(void) {
  int index = chpl_gpu_get_device();
  if (index >= chpl_gpu_num_devices) {
    chpl_gpu_fail(CHPL_GPU_ERR_INVALID, "there is no device %d", index);
    return NULL;
  }
  if (!devices && !(devices = calloc((size_t)chpl_gpu_num_devices, sizeof *devices))) {
    chpl_gpu_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for the cache of streams");
    return NULL;
  }
  token_t *token = choose_stream(&devices[index], index);
  if (token)
    token->holders++;
  return token;
}

static token_t *take_event(void) {
  token_t *token = spare_events;
  if (token)
    spare_events = token->next_spare;
  else
    token = calloc(1, sizeof *token);
  if (token)
    token->kind = TOKEN_EVENT;
  else
    chpl_gpu_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for an event");
  return token;
}

static void *create(const char *function, token_t *(*take)(void)) {
  BEGIN_CALL(function);
  pthread_mutex_lock(&lock);
  token_t *token = chg_call_failed(&call) ? NULL : take();
  pthread_mutex_unlock(&lock);
  return token;
}

void *mgpuStreamCreate(void) {
  return create(__func__, take_stream);
}

void *mgpuEventCreate(void) {
  return create(__func__, take_event);
}

static bool check_live(const token_t *token) {
  if (token && token->kind != TOKEN_SPARE_EVENT)
    return true;
  chpl_gpu_fail(CHPL_GPU_ERR_INVALID,
                token ? "the event was destroyed" : "the stream or event is NULL");
  return false;
}

/* Work that is still queued goes on. */
static void give_back(token_t *token) {
  if (token->kind == TOKEN_STREAM) {
    token->holders -= token->holders > 0;
    return;
  }
  chpl_gpu_event_destroy(token->event);
  *token = (token_t){.kind = TOKEN_SPARE_EVENT, .next_spare = spare_events};
  spare_events = token;
}

static void destroy(const char *function, token_t *token) {
  BEGIN_CALL(function);
  pthread_mutex_lock(&lock);
  if (check_live(token))
    give_back(token);
  pthread_mutex_unlock(&lock);
}

void mgpuStreamDestroy(void *stream) {
  destroy(__func__, stream);
}

void mgpuEventDestroy(void *event) {
  destroy(__func__, event);
}

bool chg_token_use(call_t *call, void *stream) {
  token_t *token = stream;
  if (chg_call_failed(call))
    return false;
  if (!token) {
    chg_call_move(call, chpl_gpu_get_device(), NULL);
  } else if (token->kind == TOKEN_STREAM) {
    atomic_store_explicit(&token->may_be_busy, true, memory_order_relaxed);
    chg_call_move(call, token->device, token->stream);
  } else {
    chpl_gpu_fail(CHPL_GPU_ERR_INVALID, "an event was given as the stream; `gpu.wait async` makes "
                                        "a stream that follows it");
  }
  return !chg_call_failed(call);
}

void chg_token_wait(void *token) {
  token_t *awaited = token;
  if (!awaited) {
    chpl_gpu_task_fence();
  } else if (awaited->kind == TOKEN_STREAM) {
    chpl_gpu_stream_synchronize(awaited->stream);
    atomic_store_explicit(&awaited->may_be_busy, false, memory_order_relaxed);
  } else if (check_live(awaited) && awaited->event) {
    chpl_gpu_event_synchronize(awaited->event);
  }
}

void mgpuStreamSynchronize(void *stream) {
  BEGIN_CALL(__func__);
  chg_token_wait(stream);
}

void mgpuEventSynchronize(void *event) {
  BEGIN_CALL(__func__);
  chg_token_wait(event);
}

void mgpuEventRecord(void *event, void *stream) {
  BEGIN_CALL(__func__);
  token_t *token = event;
  if (check_live(token) && token->kind == TOKEN_STREAM) {
    chpl_gpu_fail(CHPL_GPU_ERR_INVALID, "a stream was given as the event to record");
  } else if (token && chg_token_use(&call, stream)) {
    chpl_gpu_event_destroy(token->event);
    token->event = chpl_gpu_event_record();
  }
}

/* Gives an event for the work that the stream has now, or NULL if that fails. */
static chpl_gpu_event_t *record_on(token_t *stream) {
  BEGIN_CALL("the awaited stream");
  return chg_token_use(&call, stream) ? chpl_gpu_event_record() : NULL;
}

void mgpuStreamWaitEvent(void *stream, void *event) {
  BEGIN_CALL(__func__);
  token_t *token = event;
  if (check_live(token)) {
    chpl_gpu_event_t *now = token->kind == TOKEN_STREAM ? record_on(token) : NULL;
    chpl_gpu_event_t *awaited = now ? now : token->event;
    if (chg_token_use(&call, stream) && awaited)
      chpl_gpu_event_wait(awaited);
    chpl_gpu_event_destroy(now);
  }
}

void mgpuSetDefaultDevice(int32_t device) {
  BEGIN_CALL(__func__);
  chpl_gpu_set_device(device);
}
