#include "runtime/core/hooks.h"

#include <string.h>

#include "runtime/core/error.h"
#include "runtime/core/runtime.h"

chpl_gpu_hooks_t chg_hooks;

static status_t set_hooks(const chpl_gpu_hooks_t *hooks) {
  TRY(chg_require_stopped("the hooks"));
  chpl_gpu_hooks_t known = {0};
  if (hooks) {
    REQUIRE(hooks->size && hooks->size % sizeof(void *) == 0,
            "the hooks' size is %zu; set it to sizeof(chpl_gpu_hooks_t)", hooks->size);
    memcpy(&known, hooks, MIN(hooks->size, sizeof known));
  }
  chg_hooks = known;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_set_hooks(const chpl_gpu_hooks_t *hooks) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, set_hooks(hooks));
}
