/** @file
 * The host interface of chpl-gpu, for C11 and C++.
 *
 * These terms and rules hold for every function, unless its own contract differs.
 *
 * - A *task* is a thread, or one of the language's own tasks if the hooks say so. Each task has its
 *   own device (0 at first), its own error handlers, and a stream on each device that it uses. Any
 *   task may make any call, but a launch config serves one task at a time.
 * - `ln` and `fn` are the caller's source line and file, for messages. `fn` comes from
 *   `chpl_gpu_register_filename` or the `filename` hook. Pass 0, 0 for none.
 * - Work that a call *queues* runs after the task's earlier work. While *sync* is on, as it is by
 *   default, the call also waits for that work. See `chpl_gpu_set_task_sync`.
 * - A call that *waits* for launches prints their text, and raises `CHPL_GPU_ERR_HALT` if one of
 *   them *halted*, which is how a kernel reports an error.
 * - A call that fails *raises* one error: it calls the error handler, which by default prints a
 *   message and exits. If the handler returns, the call returns its status, NULL, false or 0. A
 *   call that refuses its arguments has no effect.
 * - Calls need a started runtime. `CHPL_GPU_ERR_INVALID` is raised without one, and for a device
 *   that does not exist, a handle that has been destroyed, or a number out of range. Any call may
 *   raise `CHPL_GPU_ERR_OUT_OF_MEMORY`. One that uses a device may raise `CHPL_GPU_ERR_DEVICE` if
 *   the driver fails, or `CHPL_GPU_ERR_DEVICE_LOST` once a kernel has faulted there.
 * - The caller keeps whatever it passes. Memory that queued work uses must stay valid until that
 *   work ends. */
#ifndef CHPL_GPU_H
#define CHPL_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "chpl-gpu-config.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A host that has these types already defines CHPL_GPU_HOST_DEFINES_TYPES. */
#ifndef CHPL_GPU_HOST_DEFINES_TYPES
/** A device number, which Chapel calls a sublocale. Any negative value is the host. A program that
 * has Chapel's types already, such as this one, defines `CHPL_GPU_HOST_DEFINES_TYPES`. */
typedef int32_t c_sublocid_t;

/** The number of a node, which is one process of a distributed program. */
typedef int32_t c_nodeid_t;

/** A label for an allocation. The runtime only passes it to the `track_alloc` hook. */
typedef int16_t chpl_mem_descInt_t;

/** The host, where a call takes a device number. */
#define c_sublocid_none ((c_sublocid_t)(-1))
#endif

/** @defgroup errors Errors
 * docs/errors.md explains handlers, halts and faults. These calls need no started runtime.
 * @{ */

/** The result of a call. Success is `CHPL_GPU_OK`, which is 0. */
typedef enum {
  CHPL_GPU_OK,
  CHPL_GPU_ERR_INVALID,
  CHPL_GPU_ERR_OUT_OF_MEMORY,
  CHPL_GPU_ERR_BAD_POINTER,
  CHPL_GPU_ERR_NO_KERNEL,
  CHPL_GPU_ERR_BAD_IMAGE,
  CHPL_GPU_ERR_HALT,
  CHPL_GPU_ERR_UNSUPPORTED,
  CHPL_GPU_ERR_DEVICE,
  CHPL_GPU_ERR_DEVICE_LOST
} chpl_gpu_status_t;

/** The details of an error. Only the runtime makes one, so later releases may add members. `file`
 * is NULL where no place is known. `kernel` and `launch_file` are NULL unless the error comes from
 * a launch. `halt_code` is the code that a halting kernel gave. */
typedef struct {
  chpl_gpu_status_t code;
  const char *message, *file;
  int32_t line;
  const char *kernel, *launch_file;
  int32_t launch_line;
  int64_t halt_code;
} chpl_gpu_error_t;

/** A function that is told of errors. It runs in the failing task, after the call has cleaned up
 * and with no lock held, so it may return, call `longjmp` or throw. `error` stays the runtime's. */
typedef void (*chpl_gpu_error_handler_t)(const chpl_gpu_error_t *error, void *user);

/** Sets the handler for every task that has not pushed one of its own. The handler gets `user` with
 * each error. NULL restores the default, which prints the error and exits with status 1. */
void chpl_gpu_set_error_handler(chpl_gpu_error_handler_t handler, void *user);

/** Makes `handler` the calling task's handler until it is popped. Pushes nest. The handler gets
 * `user` with each error. With a NULL handler, errors are only recorded for `chpl_gpu_last_error`,
 * and failing calls return. */
void chpl_gpu_push_error_handler(chpl_gpu_error_handler_t handler, void *user);

/** Removes the handler that the calling task pushed last. Raises `CHPL_GPU_ERR_INVALID` if there is
 * none. */
void chpl_gpu_pop_error_handler(void);

/** Returns the code of the calling task's last error, and clears it. The result is `CHPL_GPU_OK` if
 * there has been no error since the previous call. It does not wait, so it does not find the halts
 * of queued launches. */
chpl_gpu_status_t chpl_gpu_last_error(void);

/** Returns the details of the calling task's last error, or NULL if it has had none. They belong to
 * the runtime, and stay valid until the task's next error or its end. `chpl_gpu_last_error` does
 * not clear them. */
const chpl_gpu_error_t *chpl_gpu_last_error_info(void);

/** Raises an error on behalf of a library that is built on chpl-gpu. The message is formatted as by
 * `printf`, and the result is `code`. Inside another call, as in a transport, it only notes the
 * message: the outer call raises it if it gets this code back. */
__attribute__((format(printf, 2, 3))) chpl_gpu_status_t chpl_gpu_fail(chpl_gpu_status_t code,
                                                                      const char *format, ...);

/** Returns the number to pass as `fn` for the file `name`. The name is copied and kept until the
 * process ends, and the same name always gives the same number. Raises `CHPL_GPU_ERR_INVALID` for
 * NULL. */
int32_t chpl_gpu_register_filename(const char *name);

/** @} */
/** @defgroup life_cycle Starting, stopping and settings
 * docs/settings.md lists the settings. A call that belongs before `chpl_gpu_init` raises
 * `CHPL_GPU_ERR_INVALID` while the runtime is started.
 * @{ */

/** The number of devices, or -1 while the runtime is not started. Only the runtime may write it. */
extern int chpl_gpu_num_devices;

/** Two switches for messages. While `chpl_gpu_debug` is true, stderr tells of each start, device,
 * loaded image and compilation. Set `chpl_gpu_no_cpu_mode_warning` before `chpl_gpu_init` to
 * silence the warning that no GPU can be used. */
extern bool chpl_gpu_debug, chpl_gpu_no_cpu_mode_warning;

/** Two switches for streams, both true by default. `chpl_gpu_sync_with_host` is the sync setting of
 * each task that has not called `chpl_gpu_set_task_sync`. With `chpl_gpu_use_stream_per_task`
 * false, all tasks share one stream on each device. */
extern bool chpl_gpu_sync_with_host, chpl_gpu_use_stream_per_task;

/** Starts the runtime. It reads the settings and chooses the back end; each device is set up later,
 * at its first use. Calls are counted, so that several libraries can share the runtime. A child
 * that is forked afterwards cannot use it.
 *
 * Raises `CHPL_GPU_ERR_INVALID` for a bad setting, and `CHPL_GPU_ERR_UNSUPPORTED` or the driver's
 * error if the back end that `CHPL_GPU` names cannot start. A call that fails is not counted. */
void chpl_gpu_init(void);

/** Undoes one `chpl_gpu_init`. The last call waits for the work of all tasks, and releases all
 * memory, streams, events and recordings. Images, file names and handlers stay, and the runtime
 * may be started again. A program need not call it before it exits.
 *
 * The last call raises any halt or fault that no task has been told of, after it has stopped the
 * runtime. */
void chpl_gpu_finalize(void);

/** Does nothing but print a line for `chpl_gpu_debug`. Chapel's modules call it. */
void chpl_gpu_support_module_finished_initializing(void);

/** Returns the library's release, such as "0.1.0", as a constant string. It needs no started
 * runtime. The header's release is `CHPL_GPU_VERSION`. */
const char *chpl_gpu_version(void);

/** Returns the back end in use, as the constant string "nvidia", "amd" or "cpu". */
const char *chpl_gpu_backend_name(void);

/** Returns the memory strategy, "array_on_device" or "unified_memory". It is `chpl_gpu_get_option`
 * for `CHPL_GPU_MEM_STRATEGY`. */
const char *chpl_gpu_mem_strategy_name(void);

/** Gives a setting a value, before `chpl_gpu_init`. `variable` is the name of its environment
 * variable, which wins if it is set too. The value is copied, and NULL or an empty string removes
 * it. Raises `CHPL_GPU_ERR_INVALID` for an unknown name or a bad value. */
chpl_gpu_status_t chpl_gpu_set_option(const char *variable, const char *value);

/** Fixes a setting at the value that the program was built for, before `chpl_gpu_init`. If the
 * environment gives another value than that or `auto`, `chpl_gpu_init` fails with a message that
 * includes `reason`, which may be NULL. Both strings are copied. A NULL or empty value lifts the
 * requirement. Raises `CHPL_GPU_ERR_INVALID` for an unknown name or a bad value. */
chpl_gpu_status_t chpl_gpu_require_option(const char *variable, const char *value,
                                          const char *reason);

/** Returns the value of a setting, in its canonical spelling. Before `chpl_gpu_init` it is the
 * value that the runtime would start with. The string belongs to the runtime. Raises
 * `CHPL_GPU_ERR_INVALID` for an unknown name or a bad value. */
const char *chpl_gpu_get_option(const char *variable);

/** The place of a device on the PCI bus. */
typedef struct {
  int domain, bus, device;
} chpl_gpu_pci_address_t;

/** Returns how many devices `CHPL_GPU_DEVICES` allows, before `chpl_gpu_init`. It stores the
 * addresses of the first `capacity`, and `addresses` may be NULL if that is 0. It asks the driver,
 * but sets no device up. It raises the errors of `chpl_gpu_init`. */
int chpl_gpu_list_devices(chpl_gpu_pci_address_t *addresses, int capacity);

/** Chooses among the devices of `chpl_gpu_list_devices`, before `chpl_gpu_init`. Only the `count`
 * devices at these places in that list are used, and they are numbered from 0 in this order. The
 * array is copied, and (NULL, 0) chooses all.
 *
 * Raises `CHPL_GPU_ERR_INVALID` for a negative or repeated number. A device that is not there makes
 * `chpl_gpu_init` fail. */
chpl_gpu_status_t chpl_gpu_select_devices(const int *devices, int count);

/** Makes this process use only its part of the devices, before `chpl_gpu_init`. The process is
 * number `index` of `count` that see the same GPUs. It gets several, numbered from 0, if there are
 * enough, and otherwise shares one. (0, 1) takes all. Raises `CHPL_GPU_ERR_INVALID` unless `index`
 * is from 0 to `count - 1`. */
chpl_gpu_status_t chpl_gpu_share_devices(int index, int count);

/** @} */
/** @defgroup transports Transports
 * A *transport* carries the `chpl_gpu_comm_put` and `chpl_gpu_comm_get` calls, plain or strided,
 * that name another node. `chpl_gpu_mpi_init` installs one, and docs/nodes.md says how to write
 * your own.
 * @{ */

/** The most levels that a strided copy can have. */
enum { CHPL_GPU_MAX_STRIDE_LEVELS = 32 };

/** A strided range of memory. `count` and `strides` are as in `chpl_gpu_comm_put_strd`, but in
 * bytes. With 0 levels it is `count[0]` bytes in a row. */
typedef struct {
  void *base;
  int32_t levels;
  const size_t *count, *strides;
} chpl_gpu_span_t;

/** One put or get, as a transport is given it. Only the runtime makes one, so later releases may
 * add members. The two spans have the same levels and counts. */
typedef struct {
  c_nodeid_t node; /* the other one, which exists */
  chpl_gpu_span_t local, remote;
  size_t bytes; /* more than 0 */
  int32_t commID;
  bool local_is_host; /* ordinary, pinned or registered memory, which memcpy can take */
  /* As the caller gave it. For the counters, a transport may set it to the device that holds the
   * remote bytes, or to c_sublocid_none if they are not CHPL_GPU_PTR_DEVICE. */
  c_sublocid_t remote_subloc;
  int32_t ln, fn; /* of the call */
} chpl_gpu_transfer_t;

/** A transport's function for a put or a get. It runs in the calling task, whose earlier work is
 * done, and returns once the data has arrived. It may call chpl-gpu, which then raises nothing. To
 * fail, it returns the result of `chpl_gpu_fail`. */
typedef chpl_gpu_status_t (*chpl_gpu_transfer_fn_t)(chpl_gpu_transfer_t *transfer);

/** A transport: this node, the number of nodes, and its functions. Members past `size` count as
 * NULL. */
typedef struct {
  size_t size; /* sizeof(chpl_gpu_transport_t) */
  c_nodeid_t node, node_count;
  chpl_gpu_transfer_fn_t put, get;                 /* for 0 levels */
  chpl_gpu_transfer_fn_t put_strided, get_strided; /* if NULL, put or get takes each run */
} chpl_gpu_transport_t;

/** Installs a transport, or removes it if `transport` is NULL. Call it before or after
 * `chpl_gpu_init`, while no transfer is under way. The struct is copied, and takes the place of
 * the `transport` and `node_id` hooks. Raises `CHPL_GPU_ERR_INVALID` if its `size` is not set, its
 * node is out of range, or it lacks `put` or `get`. */
chpl_gpu_status_t chpl_gpu_set_transport(const chpl_gpu_transport_t *transport);

/** @} */
/** @defgroup hooks Hooks
 * *Hooks* are functions by which a language's runtime supplies its tasks, names and objects.
 * docs/tasks.md explains them.
 * @{ */

/** The hooks. Any member but `size` may be NULL, and members past `size` count as NULL. Only
 * `yield` and `out_of_memory` may switch tasks, and only `out_of_memory` and the transport may
 * call chpl-gpu. */
typedef struct {
  size_t size; /* sizeof(chpl_gpu_hooks_t) */
  /* A pointer that belongs to the running task and starts as NULL. The task calls
   * chpl_gpu_task_end before it ends. Default, or on a NULL result: each thread is a task. */
  void **(*task_slot)(void);
  /* Lets other tasks run during a wait. The task may resume on another thread. */
  void (*yield)(void);
  /* The device that the running task was sent to, or a negative value on the host. */
  c_sublocid_t (*requested_device)(void);
  /* The name for `fn`, which must outlive the runtime, or NULL to use the registered names. */
  const char *(*filename)(int32_t fn);
  /* The host's copy of a privatized object, for chpl_gpu_pid_offload. */
  void *(*privatized_object)(int64_t pid);
  /* This process's node, where there is no transport. Default: 0. */
  c_nodeid_t (*node_id)(void);
  /* The way to other nodes. It is copied, and its functions may call chpl-gpu. */
  const chpl_gpu_transport_t *transport;
  /* The language's malloc, for results that the caller frees. */
  void *(*host_alloc)(size_t size);
  /* Memory tracking: after the program gets a block, and before it gives one up. A block that is
   * resized or moved counts as both. The label is 0 where the call takes none. */
  void (*track_alloc)(void *block, size_t size, chpl_mem_descInt_t label, int32_t ln, int32_t fn);
  void (*track_free)(void *block, int32_t ln, int32_t fn);
  /* Shows a warning. It may not yield. Default: a line on stderr. */
  void (*warn)(const char *message);
  /* Runs in a task whose request for `size` bytes is about to fail, with no lock held. It may free
   * blocks and destroy handles, but not queue work or wait for it; its calls raise nothing. A block
   * that it gives to chpl_gpu_mem_free_deferred is freed before the next try. True has the request
   * tried again, at most 16 times; `attempt` counts from 0. */
  bool (*out_of_memory)(int device, size_t size, int attempt);
} chpl_gpu_hooks_t;

/** Installs the hooks, before `chpl_gpu_init`. The struct is copied, and NULL restores the
 * defaults. Raises `CHPL_GPU_ERR_INVALID` while the runtime is started, if `size` is not set, or
 * for a transport that `chpl_gpu_set_transport` would refuse. */
chpl_gpu_status_t chpl_gpu_set_hooks(const chpl_gpu_hooks_t *hooks);

/** @} */
/** @defgroup tasks Tasks
 * docs/tasks.md explains tasks and waiting.
 * @{ */

/** Waits for all the work that the calling task has queued, on every stream and device. It raises
 * the first halt of that work, and does not see the halts of other tasks. */
void chpl_gpu_task_fence(void);

/** Waits as `chpl_gpu_task_fence` does, but for at most `seconds`. It sets `*done` to whether the
 * work has ended. If it has not, the work goes on, the text that it has printed so far is shown,
 * and the result is still `CHPL_GPU_OK`. A limit of 0 only asks, and `INFINITY` is no limit.
 *
 * Raises `CHPL_GPU_ERR_INVALID` for a negative or NaN limit, for a NULL `done`, or while the task
 * is recording. */
chpl_gpu_status_t chpl_gpu_task_fence_for(double seconds, bool *done, int32_t ln, int32_t fn);

/** Waits as `chpl_gpu_task_fence` does, and then gives up the task's streams, device and sync
 * setting. A task of the `task_slot` hook must call it before it ends, and again if it raised an
 * error, to free the task's state. A thread need not call it. It does nothing in a task that has
 * no state. */
void chpl_gpu_task_end(void);

/** Returns whether the calling task was given a device, by `chpl_gpu_set_device` or the
 * `requested_device` hook. It raises nothing. */
bool chpl_gpu_running_on_gpu_locale(void);

/** Makes `device` the one for the calling task's later launches and allocations. It overrides the
 * `requested_device` hook until `chpl_gpu_task_end`. It does not wait, and the task's work stays
 * in order across devices. */
chpl_gpu_status_t chpl_gpu_set_device(int device);

/** Returns the calling task's device, which is 0 if it was given none. It raises nothing. */
int chpl_gpu_get_device(void);

/** Turns sync on or off for the calling task, and returns the previous setting. With sync on, each
 * call waits for the work that it queues. With sync off, it returns once it has read its
 * arguments, unless its contract says that it waits. This call does not itself wait. It overrides
 * `chpl_gpu_sync_with_host` until `chpl_gpu_task_end`. */
bool chpl_gpu_set_task_sync(bool sync);

/** @} */
/** @defgroup streams Streams and events
 * A stream runs its work in order. Each task has its own, so a program needs an explicit stream
 * only to overlap the work of one task, or to share a stream with another library. An event marks a
 * point in a stream. docs/tasks.md has an example.
 * @{ */

/** A handle to an explicit stream. */
typedef struct chpl_gpu_stream chpl_gpu_stream_t;

/** A handle to an event. */
typedef struct chpl_gpu_event chpl_gpu_event_t;

/** Makes a stream on the task's device. Any task may use it, through `chpl_gpu_set_stream`. The
 * caller ends it with `chpl_gpu_stream_destroy`. */
chpl_gpu_stream_t *chpl_gpu_stream_create(void);

/** Wraps another library's `CUstream` or `hipStream_t`, which must be on the task's device. The
 * native stream stays its owner's, and must outlive the handle, which the caller ends with
 * `chpl_gpu_stream_destroy`. Raises `CHPL_GPU_ERR_INVALID` for NULL: the driver's default stream
 * cannot be adopted. */
chpl_gpu_stream_t *chpl_gpu_stream_adopt(void *native);

/** Waits for every task's work on the stream, and then ends the handle. The halts of that work are
 * left for the launching task's next wait. If the calling task was using the stream, it goes back
 * to its own. NULL does nothing. */
chpl_gpu_status_t chpl_gpu_stream_destroy(chpl_gpu_stream_t *stream);

/** Waits for all the work on an explicit stream, whichever task queued it. It raises the halts of
 * that work, and a launching task is still told too. Raises `CHPL_GPU_ERR_INVALID` for NULL, or
 * while the task is recording. */
chpl_gpu_status_t chpl_gpu_stream_synchronize(chpl_gpu_stream_t *stream);

/** Stops the launches that are queued or running on a stream, on the CPU back end. NULL means all
 * streams of the calling task. Any task may call it, and it returns once none of those launches is
 * running. A launch that had not ended fails as if it had halted, with the code
 * `CHPL_GPU_HALT_CANCELLED`, and what it had written stays. So do its blocks in the kernels' heap,
 * until a kernel or `chpl_gpu_kernel_heap_reset` frees them. Copies, fills, algorithms and later
 * launches still run.
 *
 * Raises `CHPL_GPU_ERR_UNSUPPORTED` on a GPU. It interrupts a running launch with `SIGSYS`, so a
 * thread that waits for one must not block that signal. */
chpl_gpu_status_t chpl_gpu_stream_cancel(chpl_gpu_stream_t *stream, int32_t ln, int32_t fn);

/** The `halt_code` of a launch that `chpl_gpu_stream_cancel` stopped. */
#define CHPL_GPU_HALT_CANCELLED INT64_MIN

/** Sends the calling task's later work on the stream's device to `stream`. NULL goes back to the
 * task's own stream. It returns the previous choice, which is NULL for the task's own. The later
 * work is not ordered after what the task queued on other streams; use an event for that. */
chpl_gpu_stream_t *chpl_gpu_set_stream(chpl_gpu_stream_t *stream);

/** Returns the `CUstream` or `hipStream_t` that the calling task is using on its device. What
 * another library queues on it is in order with the task's work, and the task's waits cover it.
 * The caller must not destroy it. It is valid as long as the explicit stream or, for the task's
 * own, until the task ends. Raises `CHPL_GPU_ERR_INVALID` while the task is recording. */
void *chpl_gpu_native_stream(void);

/** Returns a new event that marks the work so far on the task's current stream. It does not wait.
 * Any task may use the event, and the caller ends it with `chpl_gpu_event_destroy`. Raises
 * `CHPL_GPU_ERR_INVALID` while the task is recording. */
chpl_gpu_event_t *chpl_gpu_event_record(void);

/** Returns whether the work that the event marks has ended. It does not wait, and raises no
 * halt. */
bool chpl_gpu_event_done(chpl_gpu_event_t *event);

/** Ends an event, without waiting for its work. NULL does nothing. */
void chpl_gpu_event_destroy(chpl_gpu_event_t *event);

/** Makes the later work on the task's current stream wait for the event. The host does not wait.
 * Raises `CHPL_GPU_ERR_INVALID` while the task is recording. */
chpl_gpu_status_t chpl_gpu_event_wait(chpl_gpu_event_t *event);

/** Waits for the work that the event marks. It raises the halts of that work, whichever task
 * launched it. The event stays valid. */
chpl_gpu_status_t chpl_gpu_event_synchronize(chpl_gpu_event_t *event);

/** Waits as `chpl_gpu_event_synchronize` does, but for at most `seconds`. The limit and `done` are
 * as in `chpl_gpu_task_fence_for`. Raises `CHPL_GPU_ERR_INVALID` for a negative or NaN limit, or a
 * NULL `event` or `done`. */
chpl_gpu_status_t chpl_gpu_event_synchronize_for(chpl_gpu_event_t *event, double seconds,
                                                 bool *done, int32_t ln, int32_t fn);

/** Returns a new event, as `chpl_gpu_event_record` does, that also notes when the device reaches
 * it. `chpl_gpu_event_elapsed` reads the time, and the caller ends the event with
 * `chpl_gpu_event_destroy`. */
chpl_gpu_event_t *chpl_gpu_event_record_timed(int32_t ln, int32_t fn);

/** Stores the time from one timed event to another in `*seconds`. It first waits for both, as
 * `chpl_gpu_event_synchronize` does. They may be on different streams, and the time is negative if
 * `end` was reached first.
 *
 * Raises `CHPL_GPU_ERR_INVALID` if an event is not from `chpl_gpu_event_record_timed`, if they are
 * on different devices, or if `seconds` is NULL. */
chpl_gpu_status_t chpl_gpu_event_elapsed(chpl_gpu_event_t *start, chpl_gpu_event_t *end,
                                         double *seconds, int32_t ln, int32_t fn);

/** Waits for the calling task's work, and for all the work on its device, other libraries'
 * included. It raises the halts of that work, whichever task launched it. */
chpl_gpu_status_t chpl_gpu_device_synchronize(void);

/** @} */
/** @defgroup images Images
 * An *image* is one set of kernels and global variables, with code for one or more targets. An
 * object file from `chpl-gpu-cc` registers its image by itself. docs/interface.md explains images.
 * @{ */

/** A handle to a registered image. */
typedef struct chpl_gpu_image chpl_gpu_image_t;

/** A handle to a kernel of an image, which serves on every device. */
typedef struct chpl_gpu_kernel chpl_gpu_kernel_t;

/** Registers the image in these bytes, before or after `chpl_gpu_init`. They hold LLVM IR, PTX, a
 * cubin, a fatbin, an AMD code object, an offload bundle, or a container from `chpl-gpu-cc`. The
 * runtime borrows them until `chpl_gpu_unregister_image`, so the caller must not change or free
 * them. The image is compiled and loaded later, at its first use on each device.
 *
 * An image of IR, such as one from `chpl-gpu-cc --arch ir`, may leave functions and variables
 * undefined. At its first use they are found in the other registered images, as docs/linking.md
 * explains.
 *
 * Raises `CHPL_GPU_ERR_BAD_IMAGE` if the bytes are damaged or in no known format. */
chpl_gpu_image_t *chpl_gpu_register_image(const void *bytes, size_t size);

/** Ends an image, so that the caller may free its bytes. If the image was loaded, it first waits
 * for the devices. Its globals are freed, and using one of its kernels afterwards raises
 * `CHPL_GPU_ERR_NO_KERNEL`. NULL does nothing. It needs no started runtime. */
chpl_gpu_status_t chpl_gpu_unregister_image(chpl_gpu_image_t *image);

/** Returns the kernel of that name in `image`, or in any registered image if that is NULL. The
 * handle is valid until the image is unregistered, and is not freed. An image of IR may be
 * compiled by this call.
 *
 * Raises `CHPL_GPU_ERR_NO_KERNEL` for an unknown name, `CHPL_GPU_ERR_INVALID` if `image` is NULL
 * and several images that suit the device have the name, and `CHPL_GPU_ERR_BAD_IMAGE` if the IR
 * does not compile. */
chpl_gpu_kernel_t *chpl_gpu_get_kernel(chpl_gpu_image_t *image, const char *name);

/** Returns the address of a global variable of the image, on the task's device. It stores the
 * variable's size in `*size`, unless `size` is NULL. The address is device memory, which copies
 * can read and write. It belongs to the image, and is valid until that is unregistered or the
 * runtime stops.
 *
 * Raises `CHPL_GPU_ERR_INVALID` for an unknown name, and `CHPL_GPU_ERR_BAD_IMAGE` if the image
 * cannot be loaded on the device. */
void *chpl_gpu_get_global(chpl_gpu_image_t *image, const char *name, size_t *size);

/** Returns false only if the image is known to have no variables, static ones included. It compiles
 * nothing, so for bare IR it is true until a kernel has been looked up. It is also true for a
 * compressed fatbin, and when the call fails. */
bool chpl_gpu_has_globals(chpl_gpu_image_t *image);

/** @} */
/** @defgroup facts Facts about a kernel
 * These facts are for the task's device. The calls load the kernel there if need be, and raise
 * `CHPL_GPU_ERR_BAD_IMAGE` if that fails. They queue no work.
 * @{ */

/** A figure that `chpl_gpu_kernel_stat` can give. */
typedef enum {
  CHPL_GPU_KERNEL_PARAMS,      /* how many it declares, or -1 if nothing tells */
  CHPL_GPU_KERNEL_TAKES_SITE,  /* 1 if a launch may leave out the last two, as ln and fn */
  CHPL_GPU_KERNEL_REGISTERS,   /* of a thread; 0 on the CPU */
  CHPL_GPU_KERNEL_LOCAL_BYTES, /* of a thread's stack and spilled registers; 0 on the CPU */
  CHPL_GPU_KERNEL_STATIC_SHARED_BYTES,
  CHPL_GPU_KERNEL_MAX_DYNAMIC_SHARED_BYTES,
  CHPL_GPU_KERNEL_MAX_BLOCK_THREADS
} chpl_gpu_kernel_stat_t;

/** Returns one figure about a kernel. `chpl_gpu_kernel_stat_t` lists them. */
int64_t chpl_gpu_kernel_stat(chpl_gpu_kernel_t *kernel, chpl_gpu_kernel_stat_t stat, int32_t ln,
                             int32_t fn);

/** Returns the size in bytes of a kernel's parameter, of which the first has the index 0. Raises
 * `CHPL_GPU_ERR_INVALID` if there is no such parameter, and `CHPL_GPU_ERR_UNSUPPORTED` if neither
 * the image nor the driver tells the parameters. */
size_t chpl_gpu_kernel_param_size(chpl_gpu_kernel_t *kernel, int index, int32_t ln, int32_t fn);

/** Returns how many blocks of a kernel one multiprocessor runs at once. Each has `block_threads`
 * threads and `shared_bytes` of dynamic shared memory. The result is 0 if such a block is too
 * large to launch, and otherwise 1 on the CPU. Raises `CHPL_GPU_ERR_INVALID` unless
 * `block_threads` is positive. */
int chpl_gpu_kernel_occupancy(chpl_gpu_kernel_t *kernel, int block_threads, size_t shared_bytes,
                              int32_t ln, int32_t fn);

/** Stores in `block` the shape that a launch of `threads` gets if it names no block. The shape
 * meets the kernel's launch bounds. */
chpl_gpu_status_t chpl_gpu_kernel_pick_block(chpl_gpu_kernel_t *kernel, const int64_t threads[3],
                                             int block[3], int32_t ln, int32_t fn);

/** @} */
/** @defgroup launches Launches
 * A launch takes four steps. Make a *config*, which holds the kernel and its shape; add each
 * argument in order; call `chpl_gpu_launch_kernel`; and free the config with
 * `chpl_gpu_deinit_kernel_cfg`. `chpl_gpu_launch` does all four in one call. docs/interface.md has
 * examples.
 *
 * A config that could not be made is NULL, and calls on NULL do nothing and raise nothing. Errors
 * of the calls on a config are reported at the line that made it. A NULL address for an argument's
 * bytes raises `CHPL_GPU_ERR_BAD_POINTER`.
 * @{ */

/** Makes a config for a launch in one dimension, on the task's device. The kernel is found as by
 * `chpl_gpu_get_kernel` with a NULL image. `num_threads` is rounded up to whole blocks of
 * `blk_dim` threads, so the kernel must check its own bound; with 0 or fewer, the launch does
 * nothing. `n_params` is the number of argument calls that follow. The next three counts are
 * Chapel's, and are ignored. The caller frees the config with `chpl_gpu_deinit_kernel_cfg`.
 *
 * Raises `CHPL_GPU_ERR_NO_KERNEL` for an unknown name, `CHPL_GPU_ERR_BAD_IMAGE` if the kernel
 * cannot be loaded on the device, and `CHPL_GPU_ERR_INVALID` for a block or grid that is too
 * large. */
void *chpl_gpu_init_kernel_cfg(const char *name, int64_t num_threads, int blk_dim, int n_params,
                               int n_pids, int n_redbufs, int n_hostreg_vars, int32_t ln,
                               int32_t fn);

/** Makes a config for a grid of `gx` by `gy` by `gz` blocks, each of `bx` by `by` by `bz` threads.
 * A grid past the device's limits raises `CHPL_GPU_ERR_INVALID`. All else is as in
 * `chpl_gpu_init_kernel_cfg`. */
void *chpl_gpu_init_kernel_cfg_3d(const char *name, int gx, int gy, int gz, int bx, int by, int bz,
                                  int n_params, int n_pids, int n_redbufs, int n_hostreg_vars,
                                  int32_t ln, int32_t fn);

/** Makes a config from a kernel's handle, on the task's device. `threads` counts threads, not
 * blocks, in each of three dimensions, and each count is rounded up to whole blocks. If one is 0
 * or less, the launch does nothing. A NULL `block` lets the runtime pick its shape. Each block
 * gets `shared_bytes` of dynamic shared memory. For a kernel from C or IR, a grid past the
 * device's limits is split into several. The caller frees the config with
 * `chpl_gpu_deinit_kernel_cfg`.
 *
 * Raises `CHPL_GPU_ERR_BAD_IMAGE` if the kernel cannot be loaded on the device, and
 * `CHPL_GPU_ERR_INVALID` for a shape or an amount of shared memory that the kernel or the device
 * does not allow. */
void *chpl_gpu_kernel_cfg(chpl_gpu_kernel_t *kernel, const int64_t threads[3], const int block[3],
                          size_t shared_bytes, int32_t ln, int32_t fn);

/** Adds an argument whose value is read from `arg` at the launch. So `arg` must stay valid until
 * `chpl_gpu_launch_kernel` returns, and must point to as many bytes as the kernel's parameter has.
 * To pass a pointer, give the pointer's address. */
void chpl_gpu_arg_pass(void *cfg, void *arg);

/** Adds an argument whose value is these `size` bytes, which are copied now. Raises
 * `CHPL_GPU_ERR_INVALID` if the kernel's parameter has another size. For a NULL config it returns
 * that code without raising it. */
chpl_gpu_status_t chpl_gpu_arg_value(void *cfg, const void *value, size_t size);

/** Adds an argument that points to a device copy of the `size` bytes at `arg`. The bytes are read
 * now. The copy is aligned to 64, lasts for the launch, and is not copied back. If the bytes are
 * in device memory from chpl-gpu, the call waits to fetch them. */
void chpl_gpu_arg_offload(void *cfg, void *arg, size_t size);

/** Adds an argument that points to the caller's variable of `size` bytes, for the kernel to read
 * and write. The kernel may get a copy, whose changed bytes are written back. The launch waits
 * even with sync off, so the variable is up to date when it returns. Such a launch cannot be
 * recorded. */
void chpl_gpu_arg_host_register(void *cfg, void *arg, size_t size);
#ifndef CHPL_GPU_HOST_DEFINES_TYPES
/** The type of the `wrapper` of `chpl_gpu_arg_reduce`, which Chapel's reductions such as
 * `chpl_gpu_sum_reduce_double` have. */
typedef void (*reduce_wrapper_fn_t)(void *data, int n, void *val, int *idx);
#endif

/** Adds a variable that the kernel reduces into. The kernel gets two parameters: the value at
 * `arg`, and a buffer with one element of `elem_size` bytes for each block, which a block
 * reduction fills. The launch waits even with sync off. Unless the kernel halted, it then calls
 * `wrapper(buffer, blocks, arg, NULL)` to combine the elements into `arg`. The buffer belongs to
 * the runtime. Such a launch cannot be recorded.
 *
 * Raises `CHPL_GPU_ERR_INVALID` for a NULL wrapper, or if `elem_size` is not the size of the first
 * of the two parameters. */
void chpl_gpu_arg_reduce(void *cfg, void *arg, size_t elem_size,
                         void (*wrapper)(void *data, int n, void *val, int *idx));

/** Gives the launch a device copy of a privatized object, which is a node's own copy of a Chapel
 * object. The `privatized_object` hook finds the object from `pid`, and its first `size` bytes are
 * read now. During the launch, the image's `chpl_privateObjects[pid]` points to the copy. This
 * adds no argument, and a negative `pid` does nothing.
 *
 * Raises `CHPL_GPU_ERR_INVALID` if there is no such hook or object, or if `pid` is 2^24 or more. */
void chpl_gpu_pid_offload(void *cfg, int64_t pid, size_t size);

/** Queues the launch that a config describes, on the device where the config was made. It also
 * waits if an argument came from `chpl_gpu_arg_host_register` or `chpl_gpu_arg_reduce`. The config
 * stays the caller's, and may be launched again.
 *
 * The kernel must declare exactly the arguments given, or those and then two integers named `ln`
 * and `fn`, which get the config's. Otherwise it raises `CHPL_GPU_ERR_INVALID`, as it does if the
 * arguments do not number `n_params`. On an AMD GPU without PCIe atomics, it raises
 * `CHPL_GPU_ERR_UNSUPPORTED` if the kernel might update host memory atomically; see docs/amd.md. */
void chpl_gpu_launch_kernel(void *cfg);

/** Frees a config. It does not wait or raise a halt, and a queued launch of the config still
 * runs. */
void chpl_gpu_deinit_kernel_cfg(void *cfg);

/** Queues a launch in one call. The kernel and its shape are as in `chpl_gpu_kernel_cfg`. Each of
 * the `count` elements of `arguments` points to the value of one argument, which is read before
 * the call returns. `sizes` is NULL, or holds the size of each value, which is then checked
 * against the kernel's parameter. It raises the errors of `chpl_gpu_kernel_cfg`,
 * `chpl_gpu_arg_value` and `chpl_gpu_launch_kernel`. */
chpl_gpu_status_t chpl_gpu_launch(chpl_gpu_kernel_t *kernel, const int64_t threads[3],
                                  const int block[3], size_t shared_bytes, void *const *arguments,
                                  const size_t *sizes, size_t count, int32_t ln, int32_t fn);

/** @} */
/** @defgroup recordings Recordings
 * A *recording* is a sequence of work that is kept, so that one call can run it again and again.
 * docs/recordings.md lists what it can hold.
 * @{ */

/** Starts a recording in the calling task. Until `chpl_gpu_record_end`, the task's launches, device
 * copies, fills and algorithms are kept and not run. They must all be for one device. A call that
 * allocates, frees or hands data to the host raises `CHPL_GPU_ERR_INVALID`, and the recording goes
 * on. So does a second call of this function. */
chpl_gpu_status_t chpl_gpu_record_begin(int32_t ln, int32_t fn);

/** Ends the calling task's recording, and returns it. The caller frees it with
 * `chpl_gpu_record_free`. Raises `CHPL_GPU_ERR_INVALID` if the task is not recording. */
void *chpl_gpu_record_end(int32_t ln, int32_t fn);

/** Queues the work of a recording, with the arguments that it had when it was recorded. Any task
 * may replay it, and gets its halts and text. Replays of one recording run one after another.
 *
 * Raises `CHPL_GPU_ERR_BAD_POINTER` if a block that it uses has been freed, moved or shrunk,
 * `CHPL_GPU_ERR_NO_KERNEL` if the image of one of its launches has been unregistered, and
 * `CHPL_GPU_ERR_INVALID` while the task is recording. If an operator's image has been unregistered,
 * it either runs the code that it recorded or raises `CHPL_GPU_ERR_NO_KERNEL`. */
chpl_gpu_status_t chpl_gpu_replay(void *recording, int32_t ln, int32_t fn);

/** Frees a recording, once its last replay has ended. It raises no halt. NULL does nothing. */
void chpl_gpu_record_free(void *recording);

/** @} */
/** @defgroup memory Memory
 * Here a *block* is one allocation. Blocks come from a *pool*, which keeps freed memory for reuse.
 * The *strategy* is the setting `CHPL_GPU_MEM_STRATEGY`, which decides what kind of memory Chapel's
 * calls allocate. docs/memory.md explains both.
 *
 * A block is aligned to at least 256 bytes, and is the caller's until `chpl_gpu_mem_free` or the
 * last `chpl_gpu_finalize`. A size of 0 gives NULL and no error. An allocation may wait for earlier
 * frees when memory is short, before it raises `CHPL_GPU_ERR_OUT_OF_MEMORY`. While the task is
 * recording, a call that allocates, frees or moves memory raises `CHPL_GPU_ERR_INVALID`.
 * @{ */

/** A kind of memory. `CHPL_GPU_PTR_NONE` is that of NULL. `CHPL_GPU_PTR_HOST` is ordinary, pageable
 * memory. The host cannot touch `CHPL_GPU_PTR_DEVICE` memory. Both the host and kernels can use
 * the last three: page-locked host memory, unified memory, and memory given to
 * `chpl_gpu_hostmem_register`. */
typedef enum {
  CHPL_GPU_PTR_NONE,
  CHPL_GPU_PTR_HOST,
  CHPL_GPU_PTR_DEVICE,
  CHPL_GPU_PTR_PINNED,
  CHPL_GPU_PTR_UNIFIED,
  CHPL_GPU_PTR_REGISTERED
} chpl_gpu_ptr_kind_t;

/** Allocates `size` bytes for the elements of an array, on the task's device. They are device
 * memory under the strategy `array_on_device`, and unified memory under `unified_memory`. They are
 * not cleared. With sync off, the block is ready for this task's work at once; call
 * `chpl_gpu_task_fence` before another task or library uses it.
 *
 * Like any allocation, it raises `CHPL_GPU_ERR_OUT_OF_MEMORY` if the device is full, or if the
 * request would pass the setting `CHPL_GPU_MEM_LIMIT`, which is a size such as `64M`. */
void *chpl_gpu_mem_array_alloc(size_t size, chpl_mem_descInt_t label, int32_t ln, int32_t fn);

/** Allocates `size` bytes that both the host and kernels can use. They are pinned memory under the
 * strategy `array_on_device`, and unified memory under `unified_memory`. They are not cleared. */
void *chpl_gpu_mem_alloc(size_t size, chpl_mem_descInt_t label, int32_t ln, int32_t fn);

/** Allocates `count` elements of `size` bytes as `chpl_gpu_mem_alloc` does, and sets them to zero.
 * A product that overflows raises `CHPL_GPU_ERR_OUT_OF_MEMORY`. */
void *chpl_gpu_mem_calloc(size_t count, size_t size, chpl_mem_descInt_t label, int32_t ln,
                          int32_t fn);

/** Changes the size of a block, and returns its address, which may be new. The block keeps its
 * kind, device, alignment and contents. A NULL block is allocated as by `chpl_gpu_mem_alloc`, and
 * a size of 0 frees the block and gives NULL. Moving a block queues a copy, and may wait even with
 * sync off.
 *
 * If the call fails, the old block stays valid. It refuses the pointers that `chpl_gpu_mem_free`
 * refuses. */
void *chpl_gpu_mem_realloc(void *block, size_t size, chpl_mem_descInt_t label, int32_t ln,
                           int32_t fn);

/** Allocates as `chpl_gpu_mem_alloc` does, at a multiple of `boundary`. Raises
 * `CHPL_GPU_ERR_INVALID` unless `boundary` is 0 or a power of two up to 2^30. */
void *chpl_gpu_mem_memalign(size_t boundary, size_t size, chpl_mem_descInt_t label, int32_t ln,
                            int32_t fn);

/** Allocates `size` bytes of one kind on one device, whatever the strategy. `kind` is
 * `CHPL_GPU_PTR_DEVICE`, `CHPL_GPU_PTR_PINNED` or `CHPL_GPU_PTR_UNIFIED`. `alignment` is a power
 * of two up to 2^30, or 0 for the default. The bytes are not cleared, and the rule of
 * `chpl_gpu_mem_array_alloc` for sync off holds here too.
 *
 * Raises `CHPL_GPU_ERR_INVALID` for another kind or alignment, and `CHPL_GPU_ERR_UNSUPPORTED` if
 * the device cannot have unified memory. */
void *chpl_gpu_alloc(chpl_gpu_ptr_kind_t kind, int device, size_t size, size_t alignment,
                     int32_t ln, int32_t fn);

/** Frees a block after the work that the calling task has queued. Other tasks' work on the block
 * must have ended. The call seldom waits, and never raises a halt. It also takes a block from the
 * vendor's allocator, and then waits for the task's work. NULL does nothing.
 *
 * Raises `CHPL_GPU_ERR_BAD_POINTER` for anything but the start of a live block, and
 * `CHPL_GPU_ERR_INVALID` for a block that `chpl_gpu_map` has a view of. */
void chpl_gpu_mem_free(void *block, int32_t ln, int32_t fn);

/** Frees a block after the work that any task has queued, for a garbage collector. It takes no
 * lock, calls no hook and raises nothing, so any thread may call it at any time. The next
 * allocation or call on the pool finishes the free, and warns if `chpl_gpu_mem_free` would have
 * refused it. It does nothing for NULL, or while the runtime is not started. */
void chpl_gpu_mem_free_deferred(void *block);

/** Makes sure that the pool has `size` free bytes in one piece, for arrays on `device`. The pool
 * keeps them until `chpl_gpu_mem_trim`, or until memory is short. It does nothing while the pool
 * is off. */
chpl_gpu_status_t chpl_gpu_mem_reserve(int device, size_t size);

/** Gives the pool's unused memory back to the driver, on every device. It first waits for the work
 * that earlier frees follow. */
void chpl_gpu_mem_trim(void);

/** Frees every block that kernels have taken with `malloc` on the task's device, such as those of a
 * launch that halted or was cancelled. It first waits for all work on the device, and leaves halts
 * for a later wait. No task may queue work that uses the heap meanwhile. Raises
 * `CHPL_GPU_ERR_INVALID` while the task is recording. */
chpl_gpu_status_t chpl_gpu_kernel_heap_reset(int32_t ln, int32_t fn);

/** Packs the `n` listed blocks together, and stores their new addresses in `blocks`. It waits for
 * the devices, and nothing may use the blocks meanwhile. Other pointers into them are not updated.
 * NULL entries and the vendor's blocks are skipped.
 *
 * It refuses a pointer that `chpl_gpu_mem_free` would refuse, a block that is listed twice, and a
 * block that holds the list. If it fails, every entry is still a valid block, and has its contents
 * unless the device is lost. */
chpl_gpu_status_t chpl_gpu_mem_defrag(void **blocks, size_t n, int32_t ln, int32_t fn);

/** A figure that `chpl_gpu_mem_stat` can give. The first two are the bytes that the program asked
 * for in device and unified blocks, now and at most. `CHPL_GPU_MEM_RESERVED` is what the pool
 * holds for such blocks, in use or not. The last two are for the whole device. The peak can miss a
 * moment at which several threads allocate within 0.1 ms of each other. */
typedef enum {
  CHPL_GPU_MEM_IN_USE,
  CHPL_GPU_MEM_PEAK,
  CHPL_GPU_MEM_RESERVED,
  CHPL_GPU_MEM_DEVICE_FREE,
  CHPL_GPU_MEM_DEVICE_TOTAL
} chpl_gpu_mem_stat_t;

/** Returns one figure about a device's memory, in bytes. `chpl_gpu_mem_stat_t` lists them. */
uint64_t chpl_gpu_mem_stat(int device, chpl_gpu_mem_stat_t stat);

/** Page-locks a range of host memory, so that kernels can use it at `chpl_gpu_device_address`. The
 * memory stays the caller's. Calls are counted, and ranges may overlap. Registering a range again
 * locks its pages afresh, and waits for the devices. A size of 0, or memory that is pinned or
 * unified already, does nothing.
 *
 * Raises `CHPL_GPU_ERR_BAD_POINTER` for NULL or device memory. */
void chpl_gpu_hostmem_register(void *memory, size_t size);

/** Undoes one `chpl_gpu_hostmem_register` of a range that starts at `memory`, after waiting for the
 * task's work. Of several such ranges, it ends the shortest. NULL, or pinned or unified memory,
 * does nothing. Raises `CHPL_GPU_ERR_BAD_POINTER` if no registered range starts there. */
chpl_gpu_status_t chpl_gpu_hostmem_unregister(void *memory);

/** Returns the size that was asked for the block that `address` points into, or 0 for NULL. Raises
 * `CHPL_GPU_ERR_BAD_POINTER` for ordinary host memory or a freed block. */
size_t chpl_gpu_get_alloc_size(void *address);

/** Returns the kind of memory that `address` points into. It knows the vendor's allocations too. It
 * does not wait, and raises nothing. A freed block keeps its kind while the pool holds its
 * memory. */
chpl_gpu_ptr_kind_t chpl_gpu_ptr_kind(const void *address);

/** Returns the device of the memory that `address` points into, or -1 if it has none. It does not
 * wait, and raises nothing. */
int chpl_gpu_ptr_device(const void *address);

/** Returns whether kernels can use the memory at `address`. That is so when
 * `chpl_gpu_device_address` gives an address for it. It raises nothing. */
bool chpl_gpu_is_ptr_device_accessible(const void *address);

/** Returns whether the host can use the memory at `address`. That is so for all but NULL and device
 * memory. `chpl_gpu_is_host_ptr` is Chapel's name for the same. They raise nothing. */
bool chpl_gpu_is_ptr_host_accessible(const void *address);
bool chpl_gpu_is_host_ptr(const void *address);

/** Returns whether `address` is in device, pinned, unified or registered memory. Chapel picks its
 * free function by this. To ask whether kernels can use a pointer, call
 * `chpl_gpu_is_ptr_device_accessible`. It raises nothing. */
bool chpl_gpu_is_device_ptr(const void *address);

/** Returns the address by which kernels reach the memory at `address`, or NULL if they cannot. For
 * a block it is the same address, and for registered memory it may differ. Kernels reach ordinary
 * host memory only if the task's device has pageable access. It raises nothing.
 *
 * An address that differs from the host's is valid until the program next registers or unregisters
 * a range that shares a page with this one, directly or through other ranges. */
void *chpl_gpu_device_address(const void *address);

/** @} */
/** @defgroup copies Copies and fills
 * These calls take any kind of memory, and the pointers decide the direction. A size of 0 does
 * nothing. NULL, or a range that runs past the end of its block, raises `CHPL_GPU_ERR_BAD_POINTER`
 * before anything is written. `commID` only appears in verbose lines. docs/copies.md has more.
 * @{ */

/** Queues a copy of `n` bytes from `src` to `dst`. The ranges may overlap, as in `memmove`. Even
 * with sync off, a source in ordinary host memory has been read when the call returns, and a copy
 * to memory that the host can touch is complete. Any other source is read when the copy runs. */
chpl_gpu_status_t chpl_gpu_copy(void *dst, const void *src, size_t n, int32_t ln, int32_t fn);

/** Queues a fill of `dst` with `count` copies of an element of `elem_size` bytes. The element is on
 * the host, and is read before the call returns. `dst` may have any alignment. Raises
 * `CHPL_GPU_ERR_INVALID` for an element of more than 1 MiB. */
chpl_gpu_status_t chpl_gpu_fill(void *dst, const void *element, size_t elem_size, size_t count,
                                int32_t ln, int32_t fn);

/** What the host will do with a view from `chpl_gpu_map`. */
typedef enum { CHPL_GPU_MAP_READ, CHPL_GPU_MAP_WRITE, CHPL_GPU_MAP_READ_WRITE } chpl_gpu_map_mode_t;

/** Returns a *view*: an address at which the host can use the `n` bytes at `ptr`. It waits for the
 * task's work. The view is `ptr` itself if the host can touch that memory, and otherwise a copy.
 * With `CHPL_GPU_MAP_WRITE` its bytes start undefined, and the caller must write them all. With
 * `CHPL_GPU_MAP_READ` it must write none.
 *
 * The caller ends the view with `chpl_gpu_unmap`. Until then no kernel may use the range, and its
 * block cannot be freed or moved. Views may overlap, and one of 0 bytes is NULL. Raises
 * `CHPL_GPU_ERR_INVALID` while the task is recording. */
void *chpl_gpu_map(void *ptr, size_t n, chpl_gpu_map_mode_t mode, int32_t ln, int32_t fn);

/** Ends a view from `chpl_gpu_map`, in any task. If the view is a copy that was mapped for writing,
 * all of it is written back, and that is complete on return even with sync off. A write that the
 * driver refuses is tried again, and only a lost device goes without it. NULL does nothing. Raises
 * `CHPL_GPU_ERR_BAD_POINTER` for any other address than an open view's, and `CHPL_GPU_ERR_INVALID`
 * while the task is recording. */
chpl_gpu_status_t chpl_gpu_unmap(void *view, int32_t ln, int32_t fn);

/** Queues a move of `n` bytes of managed memory to the device `where`, or to the host if that is
 * negative. It is only a hint. It does nothing for other memory, on the CPU, or on a device
 * without concurrent managed access. Raises `CHPL_GPU_ERR_INVALID` while the task is recording. */
chpl_gpu_status_t chpl_gpu_prefetch(const void *ptr, size_t n, c_sublocid_t where, int32_t ln,
                                    int32_t fn);

/** Queues a fill of `n` bytes at `dst` with `value`, and returns `dst`. */
void *chpl_gpu_memset(void *dst, uint8_t value, size_t n);

/** Copies as `chpl_gpu_copy` does, with Chapel's arguments. Each sublocale must be a device or
 * negative, but does not decide the direction. Two negative ones promise that any memory which is
 * not chpl-gpu's belongs to the host alone. A copy between two such places is a plain `memmove`,
 * which waits for no kernel. */
void chpl_gpu_memcpy(c_sublocid_t dst_subloc, void *dst, c_sublocid_t src_subloc, const void *src,
                     size_t n, int32_t commID, int32_t ln, int32_t fn);

/** Copy as `chpl_gpu_memcpy` does, with `c_sublocid_none` for the side that the name puts on the
 * host. */
void chpl_gpu_copy_host_to_device(c_sublocid_t device, void *dst, const void *src, size_t n,
                                  int32_t commID, int32_t ln, int32_t fn);
void chpl_gpu_copy_device_to_host(void *dst, c_sublocid_t device, const void *src, size_t n,
                                  int32_t commID, int32_t ln, int32_t fn);
void chpl_gpu_copy_device_to_device(c_sublocid_t dst_device, void *dst, c_sublocid_t src_device,
                                    const void *src, size_t n, int32_t commID, int32_t ln,
                                    int32_t fn);

/** Queues a copy of `n` bytes, and returns a handle for `chpl_gpu_comm_wait`. Leave both ranges
 * alone until that call, which the caller must make, has returned. The counters leave this copy
 * out. Raises `CHPL_GPU_ERR_INVALID` while the task is recording. */
void *chpl_gpu_comm_async(void *dst, void *src, size_t n);

/** Waits for a copy from `chpl_gpu_comm_async`, and frees its handle. It raises the halts of the
 * launches before that copy. NULL does nothing. */
void chpl_gpu_comm_wait(void *handle);

/** Copies `n` bytes from `src` on this node to `dst` on the node `dst_node`. Each sublocale is the
 * device of its side, or negative for the host. For the caller's own node, which is 0 by default,
 * this is a queued copy like `chpl_gpu_copy`. For another node it waits for the task's work, and
 * returns once the data has arrived. It does not wait for that node's kernels.
 *
 * Raises `CHPL_GPU_ERR_INVALID` for a node that no transport reaches, or for any other node while
 * the task is recording. Over MPI, it raises `CHPL_GPU_ERR_BAD_POINTER` unless the remote range
 * lies in one live block or in registered memory. */
void chpl_gpu_comm_put(c_nodeid_t dst_node, c_sublocid_t dst_subloc, void *dst,
                       c_sublocid_t src_subloc, void *src, size_t n, int32_t commID, int32_t ln,
                       int32_t fn);

/** Copies `n` bytes from `src` on the node `src_node` to `dst` on this node. It waits and fails as
 * `chpl_gpu_comm_put` does. */
void chpl_gpu_comm_get(c_sublocid_t dst_subloc, void *dst, c_nodeid_t src_node,
                       c_sublocid_t src_subloc, void *src, size_t n, int32_t commID, int32_t ln,
                       int32_t fn);

/** Copies strided data to the node `dst_node`. Counts and strides are in elements of `elem_size`
 * bytes. `count` has `levels + 1` entries: `count[0]` is the length of a contiguous run, and
 * `count[k]` is the number of repeats at level k. Each array of strides has `levels` entries, and
 * entry `k - 1` is the distance from the start of one repeat to the next at level k. The two sides
 * may interleave, but must not share bytes.
 *
 * It waits and fails as `chpl_gpu_comm_put` does. It also raises `CHPL_GPU_ERR_INVALID` for more
 * than `CHPL_GPU_MAX_STRIDE_LEVELS` levels, or sizes that overflow. */
void chpl_gpu_comm_put_strd(c_sublocid_t src_subloc, void *dst, size_t *dststrides,
                            c_nodeid_t dst_node, c_sublocid_t dst_subloc, void *src,
                            size_t *srcstrides, size_t *count, int32_t levels, size_t elem_size,
                            int32_t commID, int32_t ln, int32_t fn);

/** Copies strided data from the node `src_node`. All else is as in `chpl_gpu_comm_put_strd`. */
void chpl_gpu_comm_get_strd(c_sublocid_t dst_subloc, void *dst, size_t *dststrides,
                            c_nodeid_t src_node, c_sublocid_t src_subloc, void *src,
                            size_t *srcstrides, size_t *count, int32_t levels, size_t elem_size,
                            int32_t commID, int32_t ln, int32_t fn);

/** @} */
/** @defgroup services Services for transports
 * A transport builds its puts and gets from these calls. Other programs do not need them.
 * @{ */

/** Marks the calling thread as one that serves other nodes. It must be the thread's first call of
 * chpl-gpu. The thread stays a task of its own, and the hooks for tasks are never called on it. It
 * needs no started runtime. */
void chpl_gpu_transport_claim_thread(void);

/** Checks a span that another node has named. Raises `CHPL_GPU_ERR_BAD_POINTER` unless the span
 * lies inside one live block, or in registered memory. A serving thread should push an error
 * handler first. */
chpl_gpu_status_t chpl_gpu_transport_admit(const chpl_gpu_span_t *span);

/** Copy between a span and a host buffer that holds its bytes in a row. Packing fills the buffer,
 * and unpacking reads it. The counters leave these copies out. With a NULL `pending` the call
 * waits. Otherwise it stores an event there, or NULL if the copy is already done; keep the buffer
 * until `chpl_gpu_transport_poll` has cleared that event. Raises `CHPL_GPU_ERR_INVALID` while the
 * task is recording. */
chpl_gpu_status_t chpl_gpu_transport_pack(void *buffer, const chpl_gpu_span_t *span,
                                          chpl_gpu_event_t **pending);
chpl_gpu_status_t chpl_gpu_transport_unpack(const chpl_gpu_span_t *span, const void *buffer,
                                            chpl_gpu_event_t **pending);

/** Asks whether a copy from `chpl_gpu_transport_pack` or `chpl_gpu_transport_unpack` has ended.
 * Once it is done or has failed, the call destroys `*pending` and sets it to NULL. It does nothing
 * if that is NULL already. */
chpl_gpu_status_t chpl_gpu_transport_poll(chpl_gpu_event_t **pending);

/** Pauses between two polls of something that the caller awaits. Like the runtime's own waits, it
 * spins at first, and later yields or sleeps. Set `*since` to 0 at the start of each wait. It
 * raises nothing. */
void chpl_gpu_transport_pause(uint64_t *since);

/** @} */
/** @defgroup algorithms Algorithms
 * `n` counts elements. The arrays may be any kind of memory, and may be NULL if `n` is 0. An output
 * may be its own input, but any other overlap raises `CHPL_GPU_ERR_INVALID`. An array that runs
 * past the end of its block raises `CHPL_GPU_ERR_BAD_POINTER`.
 *
 * The work is queued on the device of the first array that has one, or else on the task's. Even
 * with sync off, a call is finished with ordinary host memory when it returns. Scratch memory comes
 * from the pool. docs/algorithms.md has the rules for NaNs, overflow and empty arrays, and
 * docs/operators.md explains the calls that take a function of your own.
 * @{ */

/** The type of an algorithm's elements. */
typedef enum {
  CHPL_GPU_TYPE_BOOL,
  CHPL_GPU_TYPE_INT8,
  CHPL_GPU_TYPE_INT16,
  CHPL_GPU_TYPE_INT32,
  CHPL_GPU_TYPE_INT64,
  CHPL_GPU_TYPE_UINT8,
  CHPL_GPU_TYPE_UINT16,
  CHPL_GPU_TYPE_UINT32,
  CHPL_GPU_TYPE_UINT64,
  CHPL_GPU_TYPE_FLOAT,
  CHPL_GPU_TYPE_DOUBLE
} chpl_gpu_type_t;

/** The operation of a reduction or a scan. The last three take integers and bools, and raise
 * `CHPL_GPU_ERR_INVALID` for reals. */
typedef enum {
  CHPL_GPU_OP_SUM,
  CHPL_GPU_OP_MIN,
  CHPL_GPU_OP_MAX,
  CHPL_GPU_OP_PRODUCT,
  CHPL_GPU_OP_AND,
  CHPL_GPU_OP_OR,
  CHPL_GPU_OP_XOR
} chpl_gpu_op_t;

/** Combines the `n` elements of `data` with `op`, and stores the result, of the same type, at
 * `value`. For a minimum or a maximum, `*index` gets the first place of that value, or -1 if there
 * are no elements. `index` may be NULL, and other operations leave it alone.
 *
 * The call waits even with sync off, unless `value` is device memory from chpl-gpu or the task is
 * recording. */
chpl_gpu_status_t chpl_gpu_reduce(chpl_gpu_op_t op, chpl_gpu_type_t type, const void *data,
                                  size_t n, void *value, int64_t *index, int32_t ln, int32_t fn);

/** Queues a scan that sets `out[i]` to the reduction of `in[0]` to `in[i]`. */
chpl_gpu_status_t chpl_gpu_inclusive_scan(chpl_gpu_op_t op, chpl_gpu_type_t type, void *out,
                                          const void *in, size_t n, int32_t ln, int32_t fn);

/** Queues a scan that sets `out[i]` to the reduction of the elements before `in[i]`. `out[0]` is
 * the operation's identity. */
chpl_gpu_status_t chpl_gpu_exclusive_scan(chpl_gpu_op_t op, chpl_gpu_type_t type, void *out,
                                          const void *in, size_t n, int32_t ln, int32_t fn);

/** Queues a stable sort of `in` into `out`, in ascending order. NaNs come last. */
chpl_gpu_status_t chpl_gpu_sort(chpl_gpu_type_t type, void *out, const void *in, size_t n,
                                int32_t ln, int32_t fn);

/** Queues a sort of keys as `chpl_gpu_sort` does, and moves a value of `value_size` bytes with each
 * key. The values may have any size. */
chpl_gpu_status_t chpl_gpu_sort_pairs(chpl_gpu_type_t key_type, void *keys_out, const void *keys_in,
                                      size_t value_size, void *values_out, const void *values_in,
                                      size_t n, int32_t ln, int32_t fn);

/** Queues a stable sort of `in` into `out`, in descending order. NaNs come last here too. */
chpl_gpu_status_t chpl_gpu_sort_descending(chpl_gpu_type_t type, void *out, const void *in,
                                           size_t n, int32_t ln, int32_t fn);

/** Queues a sort of keys and values as `chpl_gpu_sort_pairs` does, in descending order. NaNs come
 * last. */
chpl_gpu_status_t chpl_gpu_sort_pairs_descending(chpl_gpu_type_t key_type, void *keys_out,
                                                 const void *keys_in, size_t value_size,
                                                 void *values_out, const void *values_in, size_t n,
                                                 int32_t ln, int32_t fn);

/** Copies the elements of `in` whose flags are set to the front of `out`, in order, and stores
 * their number in `*count`. Each element has `size` bytes, which must not be 0, and `out` has room
 * for all `n`. The call waits even with sync off, unless `count` is device memory or the task is
 * recording. */
chpl_gpu_status_t chpl_gpu_select(size_t size, void *out, const void *in, const bool *flags,
                                  size_t n, int64_t *count, int32_t ln, int32_t fn);

/** Queues a count of the elements of `in` that lie in each of `bins` equal bins. The bins divide
 * the range from `low` up to, but not including, `high`. Every one of the `counts` is overwritten.
 * Elements outside the range, and NaNs, are left out.
 *
 * Raises `CHPL_GPU_ERR_INVALID` unless there are 1 to 2^30 bins, and `high - low` is from 1e-270 to
 * 1e298. */
chpl_gpu_status_t chpl_gpu_histogram(chpl_gpu_type_t type, uint64_t *counts, size_t bins,
                                     double low, double high, const void *in, size_t n, int32_t ln,
                                     int32_t fn);

/** The largest element and the largest context of a `chpl_gpu_operator_t`, in bytes. */
#define CHPL_GPU_MAX_ELEMENT_SIZE 128
#define CHPL_GPU_MAX_CONTEXT_SIZE 256

/** An *operator*: a function of the program's on elements of some type T, for the calls that end in
 * `_by`. The function is external, and is in the IR of a registered image. Its first use compiles
 * it into the call's kernels. Its signature depends on the call:
 *
 * - To reduce or scan, `void f(T *left, const T *right, const void *context)` replaces `*left` by
 *   the two combined. It must be associative.
 * - To sort, `bool f(const T *a, const T *b, const void *context)` tells whether `a` comes before
 *   `b`.
 * - To select, `bool f(const T *element, const void *context)` tells whether to keep the element.
 * - As the `map` of a reduction or scan, `void f(T *element, int64_t i, const void *context)`
 *   stores element `i`.
 *
 * A call has read this struct, the identity and the context when it returns. A function that is
 * missing, or has another signature, raises `CHPL_GPU_ERR_BAD_IMAGE`, and nothing is written. */
typedef struct {
  const char *function;
  size_t size;          /* of T, from 1 to CHPL_GPU_MAX_ELEMENT_SIZE */
  const void *identity; /* a T on the host; only to reduce or scan */
  const char *map;      /* gives element i, in place of an input array; or NULL */
  const void *context;  /* bytes on the host, of which the functions get a copy; or NULL */
  size_t context_size;
  const chpl_gpu_image_t *image; /* that has the functions; NULL searches all */
} chpl_gpu_operator_t;

/** Combines the `n` elements of `in` in their order with an operator, and stores the result at
 * `value`. With no elements that is the identity. If the operator has a map, `in` must be NULL.
 * The call waits even with sync off, unless `value` is device memory or the task is recording.
 * `chpl_gpu_operator_t` describes the function and its errors. */
chpl_gpu_status_t chpl_gpu_reduce_by(const chpl_gpu_operator_t *op, const void *in, size_t n,
                                     void *value, int32_t ln, int32_t fn);

/** Queues a scan with an operator, in which `out[i]` includes element `i`. `heads` is NULL, or has
 * a flag for each element, and the scan starts afresh at each one that is set. If the operator has
 * a map, `in` must be NULL. `chpl_gpu_operator_t` describes the function and its errors. */
chpl_gpu_status_t chpl_gpu_inclusive_scan_by(const chpl_gpu_operator_t *op, void *out,
                                             const void *in, const bool *heads, size_t n,
                                             int32_t ln, int32_t fn);

/** Queues a scan with an operator, in which `out[i]` combines the elements before element `i`. The
 * first output, and that of each head, is the identity. All else is as in
 * `chpl_gpu_inclusive_scan_by`. */
chpl_gpu_status_t chpl_gpu_exclusive_scan_by(const chpl_gpu_operator_t *op, void *out,
                                             const void *in, const bool *heads, size_t n,
                                             int32_t ln, int32_t fn);

/** Queues a reduction of each of `segments` ranges of `in` with an operator. `offsets` has
 * `segments + 1` entries, and `out` must not overlap `in`. `out[k]` gets the reduction of the
 * elements from `offsets[k]` up to, but not including, `offsets[k + 1]`, or the identity if there
 * are none. Offsets that decrease, or pass `n`, are a halt. All else is as in
 * `chpl_gpu_reduce_by`. */
chpl_gpu_status_t chpl_gpu_segmented_reduce_by(const chpl_gpu_operator_t *op, void *out,
                                               const void *in, size_t n, const int64_t *offsets,
                                               size_t segments, int32_t ln, int32_t fn);

/** Queues a stable sort of `in` into `out` with a comparison of the program's. The comparison must
 * be a strict weak order; with any other, the sort halts or gives the elements in some order.
 * `chpl_gpu_operator_t` describes the function and its errors. */
chpl_gpu_status_t chpl_gpu_sort_by(const chpl_gpu_operator_t *op, void *out, const void *in,
                                   size_t n, int32_t ln, int32_t fn);

/** Selects as `chpl_gpu_select` does, and keeps the elements for which the operator's function is
 * true. `chpl_gpu_operator_t` describes the function and its errors. */
chpl_gpu_status_t chpl_gpu_select_by(const chpl_gpu_operator_t *op, void *out, const void *in,
                                     size_t n, int64_t *count, int32_t ln, int32_t fn);

/** Return true, since every back end can reduce and sort. Chapel's modules ask. */
bool chpl_gpu_can_reduce(void);
bool chpl_gpu_can_sort(void);

/* clang-format off */
/** Expands `X(name, T)` for each element type of Chapel's reductions and sorts. */
#define CHPL_GPU_FOR_EACH_TYPE(X) \
  X(chpl_bool, bool) X(int8_t, int8_t) X(int16_t, int16_t) X(int32_t, int32_t) X(int64_t, int64_t) \
  X(uint8_t, uint8_t) X(uint16_t, uint16_t) X(uint32_t, uint32_t) X(uint64_t, uint64_t) \
  X(_real32, float) X(_real64, double) X(float, float) X(double, double)
/* clang-format on */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define CHPL_GPU_DECLARE_ALGORITHMS(name, T)                                                       \
  void chpl_gpu_sum_reduce_##name(void *data, int n, void *val, int *idx);                         \
  void chpl_gpu_min_reduce_##name(void *data, int n, void *val, int *idx);                         \
  void chpl_gpu_max_reduce_##name(void *data, int n, void *val, int *idx);                         \
  void chpl_gpu_minloc_reduce_##name(void *data, int n, void *val, int *idx);                      \
  void chpl_gpu_maxloc_reduce_##name(void *data, int n, void *val, int *idx);                      \
  void chpl_gpu_sort_keys_##name(T *in, T *out, int n);
/* NOLINTEND(bugprone-macro-parentheses) */

/** Reduce and sort under Chapel's names, for each type of `CHPL_GPU_FOR_EACH_TYPE`.
 *
 * - `void chpl_gpu_OP_reduce_NAME(void *data, int n, void *val, int *idx)` is `chpl_gpu_reduce`,
 *   and waits as it does. OP is `sum`, `min`, `max`, `minloc` or `maxloc`, and only the last two
 *   store an index in `*idx`.
 * - `void chpl_gpu_sort_keys_NAME(T *in, T *out, int n)` is `chpl_gpu_sort`, but takes the input
 *   first.
 *
 * A negative `n` raises `CHPL_GPU_ERR_INVALID`. */
CHPL_GPU_FOR_EACH_TYPE(CHPL_GPU_DECLARE_ALGORITHMS)
#undef CHPL_GPU_DECLARE_ALGORITHMS

/** @} */
/** @defgroup devices Devices
 * Devices are numbered from 0 to `chpl_gpu_num_devices - 1`.
 * @{ */

/** Stores the name of a device in `*result`. The caller frees it: it comes from the `host_alloc`
 * hook, or else from `malloc`. If the call fails, `*result` is NULL. */
void chpl_gpu_name(int device, char **result);

/** Returns a property of a device. `attribute` is a constant such as
 * `CHPL_GPU_ATTRIBUTE__WARP_SIZE`, and any other number raises `CHPL_GPU_ERR_INVALID`. */
int chpl_gpu_query_attribute(int device, int attribute);

/** Returns the clock rate of a device, in kHz. */
unsigned chpl_gpu_device_clock_rate(int32_t device);

/** Returns whether kernels on `device` can be given access to the memory of `peer`. A device is not
 * its own peer. */
bool chpl_gpu_can_access_peer(int device, int peer);

/** Lets kernels on `device` reach the memory of `peer`, or stops that. It acts in that direction
 * only. Copies between devices do not need it. Disabling first waits for the task's work.
 *
 * Raises `CHPL_GPU_ERR_INVALID` if the two are one device, and `CHPL_GPU_ERR_UNSUPPORTED` for
 * enabling access that `chpl_gpu_can_access_peer` denies. */
void chpl_gpu_set_peer_access(int device, int peer, bool enable);

/* clang-format off */
/** Expands `X(NAME)` for the last part of the name of each attribute's constant. New ones go
 * last. */
#define CHPL_GPU_FOR_EACH_ATTRIBUTE(X) \
  X(MAX_THREADS_PER_BLOCK) X(MAX_BLOCK_DIM_X) X(MAX_BLOCK_DIM_Y) X(MAX_BLOCK_DIM_Z) \
  X(MAX_GRID_DIM_X) X(MAX_GRID_DIM_Y) X(MAX_GRID_DIM_Z) X(MAX_SHARED_MEMORY_PER_BLOCK) \
  X(TOTAL_CONSTANT_MEMORY) X(WARP_SIZE) X(MAX_PITCH) X(MAXIMUM_TEXTURE1D_WIDTH) \
  X(MAXIMUM_TEXTURE2D_WIDTH) X(MAXIMUM_TEXTURE2D_HEIGHT) X(MAXIMUM_TEXTURE3D_WIDTH) \
  X(MAXIMUM_TEXTURE3D_HEIGHT) X(MAXIMUM_TEXTURE3D_DEPTH) X(MAX_REGISTERS_PER_BLOCK) \
  X(CLOCK_RATE) X(TEXTURE_ALIGNMENT) X(TEXTURE_PITCH_ALIGNMENT) X(MULTIPROCESSOR_COUNT) \
  X(KERNEL_EXEC_TIMEOUT) X(INTEGRATED) X(CAN_MAP_HOST_MEMORY) X(COMPUTE_MODE) \
  X(CONCURRENT_KERNELS) X(ECC_ENABLED) X(PCI_BUS_ID) X(PCI_DEVICE_ID) X(MEMORY_CLOCK_RATE) \
  X(GLOBAL_MEMORY_BUS_WIDTH) X(L2_CACHE_SIZE) X(MAX_THREADS_PER_MULTIPROCESSOR) \
  X(COMPUTE_CAPABILITY_MAJOR) X(COMPUTE_CAPABILITY_MINOR) \
  X(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) X(MANAGED_MEMORY) X(MULTI_GPU_BOARD) \
  X(PAGEABLE_MEMORY_ACCESS) X(CONCURRENT_MANAGED_ACCESS) \
  X(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) X(DIRECT_MANAGED_MEM_ACCESS_FROM_HOST) \
  X(PCI_DOMAIN_ID)
/* clang-format on */
#define CHPL_GPU_DECLARE_ATTRIBUTE(name) extern const int CHPL_GPU_ATTRIBUTE__##name;

/** The properties that `chpl_gpu_query_attribute` can give. Each is an `extern const int`, named
 * after CUDA's attribute. */
CHPL_GPU_FOR_EACH_ATTRIBUTE(CHPL_GPU_DECLARE_ATTRIBUTE)
#undef CHPL_GPU_DECLARE_ATTRIBUTE

/** @} */
/** @defgroup profile The profile
 * These calls raise `CHPL_GPU_ERR_INVALID` unless the runtime was started with
 * `CHPL_GPU_PROFILE=on`. docs/profiling.md explains the profile.
 * @{ */

/** The kind of work in a row of the profile. */
typedef enum {
  CHPL_GPU_PROFILE_KERNEL,
  CHPL_GPU_PROFILE_ALGORITHM,
  CHPL_GPU_PROFILE_COPY,
  CHPL_GPU_PROFILE_FILL
} chpl_gpu_profile_kind_t;

/** A row of the profile: one kernel or kind of copy, from one source line, on one device. Its
 * strings belong to the runtime, and stay valid. */
typedef struct {
  chpl_gpu_profile_kind_t kind;
  int device;              /* -1 is the host */
  const char *name, *file; /* `file` is NULL where no place is known */
  int32_t line;
  uint64_t count, bytes;
  uint64_t timed;                  /* how many of them the times are of */
  double seconds, longest_seconds; /* of them all, and of one */
} chpl_gpu_profile_row_t;

/** Returns the number of rows for the work that has ended, and stores the first `capacity` of them.
 * They are in the order of the printed tables. `rows` may be NULL if `capacity` is 0. It does not
 * wait. */
size_t chpl_gpu_profile_rows(chpl_gpu_profile_row_t *rows, size_t capacity, int32_t ln, int32_t fn);

/** Removes the work that has ended from the profile. It does not wait. */
chpl_gpu_status_t chpl_gpu_profile_clear(int32_t ln, int32_t fn);

/** @} */
/** @defgroup counters Counters and verbose lines
 * The runtime can count launches and copies that involve device memory, and print a *verbose line*
 * for each. These calls act on the whole calling process, with or without `Here` in the name. They
 * need no started runtime and do not wait, and they ignore `ln` and `fn`.
 * @{ */

/** The counters. A strided copy counts once, and the runtime's own traffic does not count. */
typedef struct {
  uint64_t kernel_launch, host_to_device, device_to_host, device_to_device;
} chpl_gpuDiagnostics;

/** The switches that start and stop the counters and verbose lines, for Chapel's modules to
 * read. */
extern int chpl_gpu_diagnostics, chpl_gpu_diags_print_unstable;
extern int chpl_verbose_gpu, chpl_verbose_gpu_stacktrace;

/** Start counting, from the counts so far. `print_unstable` is only stored in
 * `chpl_gpu_diags_print_unstable`. */
void chpl_gpu_startDiagnostics(bool print_unstable, int32_t ln, int32_t fn);
void chpl_gpu_startDiagnosticsHere(bool print_unstable, int32_t ln, int32_t fn);

/** Stop counting, and keep the counts. */
void chpl_gpu_stopDiagnostics(int32_t ln, int32_t fn);
void chpl_gpu_stopDiagnosticsHere(int32_t ln, int32_t fn);

/** Start printing a line on stdout for each launch and copy. It names the node, the device, the
 * source line and the event. With `stacktrace`, the host's stack follows. `print_unstable` is only
 * stored in `chpl_gpu_diags_print_unstable`. */
void chpl_gpu_startVerbose(bool stacktrace, bool print_unstable, int32_t ln, int32_t fn);
void chpl_gpu_startVerboseHere(bool stacktrace, bool print_unstable, int32_t ln, int32_t fn);

/** Stop printing verbose lines. */
void chpl_gpu_stopVerbose(int32_t ln, int32_t fn);
void chpl_gpu_stopVerboseHere(int32_t ln, int32_t fn);

/** Sets the counters to 0. */
void chpl_gpu_resetDiagnosticsHere(void);

/** Stores the counters in `*counts`. Raises `CHPL_GPU_ERR_INVALID` for NULL. */
void chpl_gpu_getDiagnosticsHere(chpl_gpuDiagnostics *counts);

/** @} */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
