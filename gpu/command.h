/* The one description of queued work. The runtime submits it, a recording is an array of it, and a
 * back end runs it or builds a graph from it. */
#ifndef CHG_COMMAND_H
#define CHG_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each back end defines these for itself. */
typedef struct gpu_event gpu_event_t;
typedef struct gpu_function gpu_function_t;
typedef struct gpu_graph gpu_graph_t;

typedef enum {
  GPU_MEMORY_PAGEABLE, /* ordinary host memory, unknown to the driver */
  GPU_MEMORY_DEVICE,
  GPU_MEMORY_PINNED, /* coherent, and at the same address on the host and every device */
  GPU_MEMORY_MANAGED,
  GPU_MEMORY_REGISTERED,
} gpu_memory_t;

/* One side of a copy: inside one allocation or one registered range, unless runs_on_host. */
typedef struct {
  void *address; /* the host's, for registered memory */
  gpu_memory_t memory;
  int device;
} gpu_place_t;

/* A place in the caller's source. */
typedef struct {
  int32_t line, file;
} site_t;

/* Only the last two are counted, timed and checked. */
typedef enum {
  LAUNCH_BY_RUNTIME,
  LAUNCH_AS_PART, /* the runtime's, to prepare for the launch beside it or to report on it */
  LAUNCH_BY_PROGRAM,
  LAUNCH_BY_REPLAY,
} launch_origin_t;

/* A back end gets a launch that is within the limits of the device and the function. */
typedef struct {
  gpu_function_t *function;
  uint32_t grid[3], block[3];
  uint32_t dynamic_shared;
  void *params; /* laid out as the kernel wants them */
  size_t param_bytes;
  void **param_pointers; /* in place of `params`, where nobody knows the layout; else NULL */
  bool awaits_prior;     /* as the function's gpu_function_info_t has it */
  bool will_wait;        /* the caller waits or polls for the launch at once */
  /* For stream_cancel. The runtime's own kernels may not, since they keep state between runs. */
  bool may_be_cancelled;

  /* The rest is the runtime's, and a back end ignores it. */
  struct binding *binding;
  const char *kernel; /* an interned name, which a halt or a fault is put down to */
  site_t site;
  void **private_objects;
  const char *offloaded; /* the host's copy of the offloaded bytes, for checked mode to scan */
  size_t offloaded_bytes;
  const struct fetch *fetch; /* what a kernel of ours is to bring back afterwards, or NULL */
  launch_origin_t origin;
  bool needs_own_node; /* as the function has it */
  bool needs_split;    /* the grid is larger than the device takes in one launch */
  bool has_sequel;     /* the same call submits another launch next, which this one may wait for */
} launch_t;

/* Whether the launch has at most this many threads. */
static inline bool chg_launch_is_within(const launch_t *launch, uint32_t threads) {
  uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1];
  return blocks <= threads && (blocks *= launch->grid[2]) <= threads &&
         blocks * launch->block[0] * launch->block[1] * launch->block[2] <= threads;
}

typedef enum {
  COMMAND_LAUNCH,
  COMMAND_COPY,
  COMMAND_SET,
  COMMAND_PREFETCH,
  COMMAND_RECORD_EVENT, /* on a stream of the event's own device */
  COMMAND_WAIT_EVENT,   /* for the event's present recording, which may be on another device */
  COMMAND_GRAPH,        /* on any stream of the graph's device */
  COMMAND_SIGNAL, /* on a device that `signals`; the host then sees all that earlier work wrote */
} command_kind_t;

/* Every size is above 0. Whoever takes a command has read all of it on returning. */
typedef struct {
  command_kind_t kind;
  union {
    launch_t launch;
    struct {
      gpu_place_t dst, src; /* they do not overlap, and may be on any open devices, peers or not */
      size_t size;
    } copy;
    struct {
      void *address; /* one that the stream's device can reach */
      uint8_t value;
      size_t size;
    } set;
    struct {
      const void *address; /* in managed memory, on a device with concurrent_managed */
      size_t size;
      int device; /* -1 is the host */
    } prefetch;
    struct {
      uint64_t *address; /* in pinned memory */
      uint64_t value;
    } signal;
    gpu_event_t *event;
    gpu_graph_t *graph;
  };
} command_t;

#define COPY_COMMAND(...) (&(command_t){COMMAND_COPY, .copy = {__VA_ARGS__}})
#define SET_COMMAND(...) (&(command_t){COMMAND_SET, .set = {__VA_ARGS__}})
#define RECORD_COMMAND(recorded) (&(command_t){COMMAND_RECORD_EVENT, .event = (recorded)})
#define WAIT_COMMAND(awaited) (&(command_t){COMMAND_WAIT_EVENT, .event = (awaited)})
#define GRAPH_COMMAND(built) (&(command_t){COMMAND_GRAPH, .graph = (built)})

#endif
