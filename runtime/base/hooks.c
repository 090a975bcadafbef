#include "runtime/base/hooks.h"

#include <sched.h>
#include <string.h>

#include "runtime/base/task.h"

chpl_gpu_hooks_t chg_hooks;

static chpl_gpu_hooks_t given;
static chpl_gpu_transport_t of_hooks, installed;
static atomic_bool is_installed;

/* A language's scheduler knows nothing of a transport's threads, so these three wrappers keep the
 * hooks from being called there. */
static _Thread_local bool is_claimed;

static void **task_slot(void) {
  return is_claimed ? NULL : given.task_slot();
}

static void yield(void) {
  if (is_claimed)
    sched_yield();
  else
    given.yield();
}

static c_sublocid_t requested_device(void) {
  return is_claimed ? c_sublocid_none : given.requested_device();
}

void chpl_gpu_transport_claim_thread(void) {
  is_claimed = true;
}

const chpl_gpu_transport_t *chg_transport(void) {
  if (is_installed)
    return &installed;
  return of_hooks.node_count ? &of_hooks : NULL;
}

c_nodeid_t chg_node(void) {
  const chpl_gpu_transport_t *transport = chg_transport();
  if (transport)
    return transport->node;
  return chg_hooks.node_id ? chg_hooks.node_id() : 0;
}

/* Both structs start with their size, and may be older or newer than ours. */
static status_t read_sized(const size_t *theirs, void *ours, size_t our_size, const char *whose,
                           const char *type) {
  REQUIRE(*theirs && *theirs % sizeof(void *) == 0, "%s size is %zu; set it to sizeof(%s)", whose,
          *theirs, type);
  memcpy(ours, theirs, MIN(*theirs, our_size));
  return CHPL_GPU_OK;
}

static status_t read_transport(const chpl_gpu_transport_t *transport, chpl_gpu_transport_t *known) {
  *known = (chpl_gpu_transport_t){0};
  if (!transport)
    return CHPL_GPU_OK;
  TRY(read_sized(&transport->size, known, sizeof *known, "the transport's",
                 "chpl_gpu_transport_t"));
  REQUIRE(known->node >= 0 && known->node < known->node_count,
          "the transport's node is %d, but it counts %d nodes", known->node, known->node_count);
  REQUIRE(known->put && known->get, "the transport has no put or no get");
  return CHPL_GPU_OK;
}

static status_t set_hooks(const chpl_gpu_hooks_t *hooks) {
  TRY(chg_require_stopped("the hooks"));
  chpl_gpu_hooks_t known = {0};
  chpl_gpu_transport_t transport;
  if (hooks)
    TRY(read_sized(&hooks->size, &known, sizeof known, "the hooks'", "chpl_gpu_hooks_t"));
  TRY(read_transport(known.transport, &transport));
  of_hooks = transport;
  known.transport = NULL;
  chg_hooks = given = known;
  chg_hooks.task_slot = known.task_slot ? task_slot : NULL;
  chg_hooks.yield = known.yield ? yield : NULL;
  chg_hooks.requested_device = known.requested_device ? requested_device : NULL;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_set_hooks(const chpl_gpu_hooks_t *hooks) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, set_hooks(hooks));
}

status_t chg_transport_install(const chpl_gpu_transport_t *transport, chpl_gpu_transport_t *old) {
  chpl_gpu_transport_t known;
  TRY(read_transport(transport, &known));
  *old = is_installed ? installed : (chpl_gpu_transport_t){0};
  is_installed = false;
  if (transport) {
    installed = known;
    is_installed = true;
  }
  return CHPL_GPU_OK;
}
