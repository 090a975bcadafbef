/* A launch as the caller builds it up, call by call. */
#ifndef CHG_CONFIG_H
#define CHG_CONFIG_H

#include "runtime/launch/launch.h"

typedef struct {
  kernel_t *kernel;
  int64_t extent[3];
  bool extent_is_grid; /* in blocks, and not to be split; otherwise in threads */
  const int *block;    /* NULL picks one */
  size_t shared_bytes;
  int promised_arguments; /* -1 if the caller did not say */
} request_t;

typedef enum {
  ARGUMENT_PASS,
  ARGUMENT_VALUE,
  ARGUMENT_OFFLOAD,
  ARGUMENT_HOST,
  ARGUMENT_REDUCED
} argument_kind_t;

typedef struct {
  argument_kind_t kind;
  char *source; /* the caller's memory */
  size_t size;
  size_t offset; /* in `values`, in `payload`, or in the exchange */
  void *pointer; /* what the kernel gets, for the last three kinds */
  reduce_wrapper_fn_t wrapper;
  bool staged; /* an ARGUMENT_HOST that kernels cannot reach in place */
} argument_t;

typedef struct {
  int64_t pid;
  size_t offset; /* in `payload` */
} private_object_t;

/* A run of the caller's memory that host-registered arguments cover. */
typedef struct {
  char *start;
  size_t size, offset;
} window_t;

/* Its arrays keep their room from one use to the next. */
typedef struct {
  handle_t handle;
  uint64_t generation;
  kernel_t *kernel;
  launch_t launch;
  bool is_empty;
  bool has_host_arguments;
  size_t reduced_count; /* each is two arguments: the identity, passed, and the buffer */
  int promised_arguments;
  ARRAY_OF(argument_t) arguments;
  ARRAY_OF(private_object_t) objects;
  ARRAY_OF(char) values;
  ARRAY_OF(char) payload; /* what goes to the device in one copy */
  /* Made at each launch. */
  ARRAY_OF(window_t) windows;
  ARRAY_OF(char) params;
  ARRAY_OF(void *) param_pointers;
  int64_t site_values[2];
} config_t;

status_t chg_config_make(task_t *task, const request_t *request, config_t **made);
/* As the task ends. */
void chg_config_drop_spare(task_t *task);
/* Refuses a config that has ended, or that has outlived its image or the runtime. */
status_t chg_config_check(const task_t *task, const config_t *config);
/* chg_enter for the calls on a config. They have no line of their own, and take the config's. */
task_t *chg_config_enter(const config_t *config);
/* Room for `size` more bytes of payload, which are not counted yet. */
status_t chg_payload_reserve(config_t *config, size_t size, size_t *offset);

/* Fills in the grid and the block, within the limits of the device and the kernel. */
status_t chg_geometry_plan(const request_t *request, launch_t *launch, bool *is_empty);

/* Checks the arguments against the kernel's parameters. */
status_t chg_params_check(const config_t *config);
/* Lays them out, once each has its pointer. */
status_t chg_params_pack(config_t *config);

/* Reduced arguments: before the launch, after the wait, and in any case. */
status_t chg_reduced_allocate(task_t *task, config_t *config);
status_t chg_reduced_fold(task_t *task, const config_t *config);
void chg_reduced_release(task_t *task, config_t *config);

/* Host-registered arguments: before the launch, after it is queued, and after the wait. The first
 * gives the bytes that are staged, and the next three are needed only if there are any. */
status_t chg_exchange_plan(config_t *config, const device_t *device, size_t *size);
/* `on_device` is room for them in device memory, or NULL to leave them in pinned memory. */
status_t chg_exchange_send(config_t *config, lane_t *lane, size_t size, char *on_device);
status_t chg_exchange_fetch(lane_t *lane, size_t size, char *on_device);
void chg_exchange_write_back(const config_t *config, const lane_t *lane, size_t size);

#endif
