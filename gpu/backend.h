/* The one table of operations between the runtime and a back end.
 *
 * A back end is mechanism only: it knows nothing of strategies, tasks or source lines, and trusts
 * that its arguments were checked. Any operation may be called from any thread, at once with any
 * other, and leaves another library's current context or device as it found it.
 *
 * An operation that fails returns chg_fail(...), on the calling thread, and has no effect. One that
 * returns void cannot fail: it copes with a lost device and a driver that is shutting down.
 * CHPL_GPU_ERR_DEVICE_LOST means that the device will never work again. */
#ifndef CHG_BACKEND_H
#define CHG_BACKEND_H

#include "chpl-gpu.h"
#include "gpu/code.h"
#include "gpu/command.h"

typedef chpl_gpu_status_t status_t;

/* Notes why the running call fails, and gives `code` back. The runtime provides it. */
__attribute__((format(printf, 2, 3), cold)) status_t chg_fail(status_t code, const char *format,
                                                              ...);

#define TRY(call)                                                                                  \
  do {                                                                                             \
    status_t tried = (call);                                                                       \
    if (tried != CHPL_GPU_OK)                                                                      \
      return tried;                                                                                \
  } while (0)

enum { GPU_MAX_DEVICES = 64, CACHE_LINE = 64 };

/* Each back end defines these for itself. */
typedef struct gpu_stream gpu_stream_t;
typedef struct gpu_module gpu_module_t;

#define GPU_ATTRIBUTE_ENUMERATOR(name) GPU_ATTRIBUTE_##name,
typedef enum {
  CHPL_GPU_FOR_EACH_ATTRIBUTE(GPU_ATTRIBUTE_ENUMERATOR) GPU_ATTRIBUTE_COUNT
} gpu_attribute_t;

typedef struct {
  int device_count;  /* for a back end that makes its devices up */
  int cpu_warp_size; /* 32 or 64 */
  /* Reorders the numbers of the driver's `count` devices into ours. NULL keeps their order. */
  void (*order_devices)(void *context, int *ordinals, int count);
  void *order_context;
  bool blocking_streams; /* new streams order with the driver's default stream */
} gpu_options_t;

typedef struct {
  char name[256];
  char target[64]; /* "sm_90", "gfx90a:xnack-", "x86-64-v3" */
  uint64_t memory_bytes;
  uint32_t max_block[3], max_grid[3];
  uint64_t max_grid_threads; /* blocks times threads in one dimension of one launch */
  uint32_t max_block_threads, warp_size, multiprocessors;
  uint32_t max_shared_bytes; /* static plus dynamic, with any opt-in */
  uint32_t max_param_bytes;
  bool managed_memory;
  bool concurrent_managed;  /* the host may touch managed memory while a kernel runs */
  bool pageable_access;     /* kernels can reach malloc memory */
  bool host_atomics;        /* a kernel's atomics are right on GPU_MEMORY_PINNED */
  bool registers_in_place;  /* registered memory has the same address on the device */
  bool graphs;              /* the graph operations work */
  bool signals;             /* it takes COMMAND_SIGNAL */
  bool updates_grow_graphs; /* each graph_update keeps memory until the graph is destroyed */
  bool ignores_mprotect;    /* kernels reach pinned pages that are closed to the host */
  bool polling_starts_work; /* work is held back until somebody waits for it or asks about it */
} gpu_device_info_t;

/* What the driver knows of an address. Only `memory` is set for GPU_MEMORY_PAGEABLE. */
typedef struct {
  gpu_memory_t memory;
  int device;
  void *base, *device_base; /* of the whole allocation, for the host and for kernels */
  size_t size;
} gpu_allocation_t;

typedef struct {
  uint32_t max_block_threads, static_shared;
  bool
      awaits_prior; /* it waits by itself for the kernel before it, so a graph may start it early */
  bool needs_own_node; /* in a graph, it cannot take the place of another function */
  bool params_known;   /* whether the driver could tell; the rest lives as long as the module */
  uint32_t param_count;
  const code_param_t *params;
} gpu_function_info_t;

typedef struct {
  uint32_t registers, local_bytes; /* of a thread */
  uint32_t resident_blocks;        /* on one multiprocessor at once */
} gpu_function_usage_t;

typedef struct {
  const char *name; /* as CHPL_GPU spells it */
  /* stream_wait and event_wait sleep and are quick to wake, so polling gains nothing. */
  bool waits_well;
  /* An updated graph has been seen to launch more quickly than its kernels, on some driver. */
  bool graphs_may_be_quicker;
  /* module_load waits for every kernel that is running on the device. */
  bool loading_waits;
  /* Kernels run on the host's cores, where a barrier or a warp operation is slow, and they and
   * `copy` take pageable memory as any other. */
  bool runs_on_host;

  /* Finds at least one device, or says why not. Sets none up. May follow `stop` or a failure. */
  status_t (*start)(const gpu_options_t *options, int *device_count);
  void (*stop)(void);

  /* These work on a device that is not open, and do not open it. */
  status_t (*describe)(int device, gpu_device_info_t *info);
  status_t (*attribute)(int device, gpu_attribute_t attribute, int *value);
  status_t (*can_access_peer)(int device, int peer, bool *can);
  void (*identify)(const void *address, gpu_allocation_t *found);
  /* 0 if the device cannot run the code; otherwise the higher the better. */
  int (*rank_code)(int device, const code_t *code);

  /* Everything below needs its devices open. All that was made on one goes before `close`. */
  status_t (*open)(int device);
  void (*close)(int device);
  status_t (*synchronize)(int device);
  /* The one operation that changes the thread's current context or device. May be NULL. */
  void (*make_current)(int device);
  /* One way. Asking for the present state is no error. */
  status_t (*set_peer_access)(int device, int peer, bool enable);

  /* Device, pinned or managed memory, aligned to 256; size > 0. */
  status_t (*alloc)(int device, gpu_memory_t memory, size_t size, void **address);
  /* Also takes what `identify` found. No work of ours is using it. May wait for the device. */
  void (*free)(int device, gpu_memory_t memory, void *address);
  status_t (*memory_free_now)(int device, uint64_t *bytes);
  /* Whole pages, overlapping no registered range, for every device. */
  status_t (*host_register)(int device, void *base, size_t size, void **device_base);
  void (*host_unregister)(int device, void *base);

  /* A stream runs its work in order, and waits for no other stream. */
  status_t (*stream_create)(int device, gpu_stream_t **stream);
  /* `native` is from stream_native or another library; destroying the result leaves it alone. */
  status_t (*stream_adopt)(int device, void *native, gpu_stream_t **stream);
  void (*stream_destroy)(gpu_stream_t *stream); /* it is idle, or its device lost */
  void *(*stream_native)(gpu_stream_t *stream);
  status_t (*stream_query)(gpu_stream_t *stream, bool *idle);
  /* For the work queued so far. Also flushes what ready-made kernels printed. */
  status_t (*stream_wait)(gpu_stream_t *stream);
  /* Ends the launches queued so far that may be cancelled, each as if it had halted, and
   * returns once none of them runs. May be NULL. */
  status_t (*stream_cancel)(gpu_stream_t *stream);

  /* An event is recorded on streams of its own device, any number of times. It may be recorded
   * again or destroyed while it is pending or followed, and outlives the stream. */
  status_t (*event_create)(int device, gpu_event_t **event);
  void (*event_destroy)(gpu_event_t *event);
  status_t (*event_query)(gpu_event_t *event, bool *done);
  status_t (*event_wait)(gpu_event_t *event);
  /* An event that also notes when the device reached it. */
  status_t (*timer_create)(int device, gpu_event_t **event);
  /* Between two timers of one device that are both done; negative if `to` came first. Good to about
   * one part in 2^23. */
  status_t (*timer_elapsed)(gpu_event_t *from, gpu_event_t *to, int64_t *ns);

  /* The one way to queue work. */
  status_t (*submit)(gpu_stream_t *stream, const command_t *command);

  /* Makes a graph that runs these launches, copies and sets in order. It touches no stream. */
  status_t (*graph_create)(int device, const command_t *commands, size_t count,
                           gpu_graph_t **graph);
  /* Replaces the launch at `index` with one of the same `awaits_prior`, for later runs of the
   * graph; those already queued stay as they are. Only one thread at a time may update or submit a
   * graph. */
  status_t (*graph_update)(gpu_graph_t *graph, size_t index, const launch_t *launch);
  void (*graph_destroy)(gpu_graph_t *graph); /* it is not queued */

  /* Each load has its own globals, and `code` outlives all uses of it but module_unload. Code that
   * the device refuses is CHPL_GPU_ERR_BAD_IMAGE, with the driver's log and version. */
  status_t (*module_load)(int device, const code_t *code, gpu_module_t **module);
  void (*module_unload)(gpu_module_t *module); /* none of its kernels is queued */
  /* A name that the module lacks is no failure: it gives NULL. A function lives as long as its
   * module, and is ready for any shared size up to max_shared_bytes. */
  status_t (*module_function)(gpu_module_t *module, const char *name, gpu_function_t **function,
                              gpu_function_info_t *info);
  status_t (*module_global)(gpu_module_t *module, const char *name, void **address, size_t *size);
  /* For blocks that are within the limits. May be NULL where kernels run on the host. */
  status_t (*function_usage)(gpu_module_t *module, gpu_function_t *function, uint32_t block_threads,
                             uint32_t dynamic_shared, gpu_function_usage_t *usage);
  /* Gives each thread of a KERNEL_GROWS_STACK function a stack of `wanted` bytes, or of the most
   * that the device allows. UINT64_MAX asks for the usual size. May wait for the device. */
  status_t (*reserve_stack)(gpu_module_t *module, gpu_function_t *function, uint64_t wanted,
                            uint32_t *given);

  /* A named range on the calling thread, for the vendor's profiler. All three may be NULL. */
  bool (*is_profiled)(void); /* whether such a profiler is attached; asked once after `start` */
  void (*range_push)(const char *text);
  void (*range_pop)(void);
} gpu_backend_t;

extern const gpu_backend_t chg_cuda_backend, chg_amd_backend, chg_cpu_backend;

#endif
