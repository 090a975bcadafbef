/* A launch as the caller builds it up, call by call. */
#ifndef CHG_CONFIG_H
#define CHG_CONFIG_H

#include <string.h>

#include "runtime/queue/parts.h"
#include "runtime/queue/submit.h"

/* What a caller asks for. It has no padding, since requests are compared as bytes. */
typedef struct {
  const void *kernel; /* a name if `is_by_name`, and otherwise a handle */
  int64_t extent[3];
  size_t shared_bytes;
  int block[3];
  int promised_arguments; /* -1 if the caller did not say */
  uint16_t is_by_name;
  uint16_t extent_is_grid; /* in blocks, and not to be split; otherwise in threads */
  uint32_t picks_block;    /* the caller gave none */
} request_t;

/* A request once it has been checked, which the next config for the same one takes as it is. */
typedef struct {
  request_t request;
  uint64_t generation, version; /* of the runtime and of the images, at the check */
  device_t *device;
  const void *kernel_handle;
  bool is_empty;
  size_t checked_count; /* that many plain arguments are known to suit the kernel */
  command_t command;
} plan_t;

typedef enum {
  ARGUMENT_PASS,
  ARGUMENT_VALUE,
  /* For these the kernel gets a pointer. */
  ARGUMENT_OFFLOAD,
  ARGUMENT_HOST,
  ARGUMENT_REDUCED
} argument_kind_t;

typedef struct {
  argument_kind_t kind;
  char *source; /* the caller's memory */
  size_t size;
  size_t offset; /* in `values` or in `payload` */
  void *pointer; /* what the kernel gets; NULL for an ARGUMENT_HOST that is to get a copy */
  reduce_wrapper_fn_t wrapper;
} argument_t;

typedef struct {
  int64_t pid;
  size_t offset; /* in `payload` */
} private_object_t;

/* A run of the caller's memory that host-registered arguments cover. */
typedef struct {
  char *start;
  size_t size;
  size_t offset; /* in device memory, where it has to go there */
  struct host_copy *copy, *spare;
} host_range_t;

typedef ARRAY_OF(argument_t) arguments_t;
typedef ARRAY_OF(char) payload_t;

enum { KEPT_PLANS = 8 };

/* Its plans, and its arrays' room, are kept from one use to the next. */
typedef struct {
  handle_t handle;
  plan_t *plan;
  bool is_plain; /* it has no pointer arguments and no privatized objects */
  bool has_host_arguments;
  size_t reduced_count; /* each is two arguments: the identity, passed, and the buffer */
  arguments_t arguments;
  ARRAY_OF(private_object_t) objects;
  ARRAY_OF(char) values;
  payload_t payload; /* what goes to the device in one copy */
  /* These are made at each launch. */
  ARRAY_OF(host_range_t) ranges;
  size_t range_alignment; /* modulo which they keep their addresses in device memory */
  ARRAY_OF(char) params;
  ARRAY_OF(void *) param_pointers;
  int64_t site_values[2];

  /* A launch of the kernel's by-value twin swaps these with the members of the same names. */
  struct {
    plan_t *plan, own_plan;
    bool has_host_arguments;
    arguments_t arguments;
    payload_t payload; /* which has nothing offloaded */
    ARRAY_OF(char) records;
  } by_value;

  size_t next_plan; /* the one to replace */
  plan_t plans[KEPT_PLANS];
} config_t;

extern handle_kind_t chg_configs;

static inline launch_t *chg_config_launch(const config_t *config) {
  return &config->plan->command.launch;
}

/* memcpy, without a call for the sizes that most arguments have. */
static inline void chg_copy_value(void *to, const void *from, size_t size) {
  if (size == sizeof(uint64_t))
    memcpy(to, from, sizeof(uint64_t));
  else if (size == sizeof(uint32_t))
    memcpy(to, from, sizeof(uint32_t));
  else if (size)
    memcpy(to, from, size);
}

/* chg_enter for the calls on a config, which may be NULL. They take its line. */
static inline task_t *chg_config_enter(const config_t *config) {
  site_t site = config ? chg_config_launch(config)->site : (site_t){0};
  return chg_enter(site.line, site.file);
}

status_t chg_config_check_slowly(const task_t *task, const config_t *config, const void *handle);

/* Refuses a config that was not found, or that has outlived its image or the runtime. */
static inline status_t chg_config_check(const task_t *task, const config_t *config,
                                        const void *handle) {
  if (config && config->plan->generation == task->generation &&
      config->plan->version == chg_images_version && !task->is_fallback)
    return CHPL_GPU_OK;
  status_t status = chg_config_check_slowly(task, config, handle);
  return config ? status : CHPL_GPU_ERR_INVALID;
}

/* Fills in the grid and the block, within the limits of the device and the kernel. */
status_t chg_geometry_plan(const request_t *request, launch_t *launch, bool *is_empty);
/* Checks the arguments against the kernel's parameters. */
status_t chg_params_check(const config_t *config);
/* Whether a launch may leave out the last two, as ln and fn. */
bool chg_params_take_site(const binding_t *binding);

/* Adds bytes to the payload, and gives their offset there. */
status_t chg_payload_add(config_t *config, const void *bytes, size_t size, size_t *offset);
/* Sends offloaded arguments, privatized objects and their table in one copy. If `extra` is not 0,
 * that many bytes of host-registered ranges go behind them, and `room` gets their place. */
status_t chg_payload_send(config_t *config, task_queue_t *queue, size_t extra, char **room);

/* The first tells whether the kernel's twin can take this launch. If so, call the second before the
 * launch, to make the config the twin's, and again after it. */
status_t chg_by_value_prepare(task_t *task, config_t *config, bool *is_ready);
void chg_by_value_swap(config_t *config);

/* Reduced arguments: before the launch, after the wait, and in any case. */
status_t chg_reduced_allocate(task_t *task, config_t *config);
status_t chg_reduced_fold(task_t *task, const config_t *config);
void chg_reduced_release(task_t *task, config_t *config);

/* Host-registered arguments, in the order of the calls. The first finds the ranges that need a
 * copy, and the room that they would take in device memory. */
status_t chg_host_ranges_plan(config_t *config, size_t *size);
/* Makes the copies, and says whether the kernel is to have them in device memory. Whatever it
 * gives, chg_host_ranges_release must follow. */
status_t chg_host_ranges_take(config_t *config, task_queue_t *queue, bool *on_device);
/* Lays the ranges out as they go in device memory. */
void chg_host_ranges_gather(const config_t *config, char *room);
/* Gives each argument its pointer. `on_device` is the room there, or NULL. */
void chg_host_ranges_point(config_t *config, char *on_device);
/* Ranges come back from the device by the kernel that ends the launch, if the first call gives
 * true. Otherwise the second copies them, once the launch is queued. */
bool chg_host_ranges_list(const config_t *config, const task_queue_t *queue, const char *on_device,
                          fetch_t *fetch);
status_t chg_host_ranges_fetch(const config_t *config, task_queue_t *queue, char *on_device);
/* Call once no work of this launch runs. If it has run, `write_back` hands over what it wrote. */
void chg_host_ranges_release(config_t *config, bool write_back);
/* Copies a host-registered variable, unless some running kernel may be writing it. */
bool chg_host_variable_read(void *copy, const argument_t *argument);
void chg_host_copies_release_all(void);

#endif
