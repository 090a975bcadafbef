/* Binds chpl-gpu's hooks to Chapel's runtime. It is compiled into that runtime, with its headers,
 * and chpl_gpu_use_chapel_runtime() is called before chpl_gpu_init(). See docs/chapel.md. */
#include "chplrt.h"

#include "chpl-comm.h"
#include "chpl-linefile-support.h"
#include "chpl-privatization.h"
#include "chpl-tasks.h"
#include "error.h"

#define CHPL_GPU_HOST_DEFINES_TYPES
#include <chpl-gpu.h>

void chpl_gpu_use_chapel_runtime(void);

/* The pointer that Chapel's own layer kept its streams in. A thread that is no task has none. */
static void **task_slot(void) {
  chpl_task_infoRuntime_t *info = chpl_task_getInfoRuntime();
  return info ? (void **)&info->gpu_data.streams : NULL;
}

static void yield(void) {
  chpl_task_yield();
}

static c_sublocid_t requested_device(void) {
  return chpl_task_getRequestedSubloc();
}

static const char *filename(int32_t fn) {
  return chpl_lookupFilename(fn);
}

static void *privatized_object(int64_t pid) {
  return chpl_privateObjects[pid].obj;
}

static c_nodeid_t node_id(void) {
  return chpl_nodeID;
}

/* Chapel's own way out also takes the other locales down. */
static void report(const chpl_gpu_error_t *error, void *user) {
  (void)user;
  chpl_error_explicit(error->message, error->line, error->file);
}

void chpl_gpu_use_chapel_runtime(void) {
  const chpl_gpu_hooks_t hooks = {.size = sizeof hooks,
                                  .task_slot = task_slot,
                                  .yield = yield,
                                  .requested_device = requested_device,
                                  .filename = filename,
                                  .privatized_object = privatized_object,
                                  .node_id = node_id};
  chpl_gpu_set_error_handler(report, NULL);
  chpl_gpu_set_hooks(&hooks);
}
