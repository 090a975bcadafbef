/* Chapel's two ways to start a config. The counts after n_params only size Chapel's own arrays. */
#include "runtime/launch/config.h"

static config_t *configure(const char *name, request_t *request, int n_params, int32_t ln,
                           int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  config_t *config = NULL;
  request->promised_arguments = n_params;
  status_t status = n_params < 0 ? chg_fail(CHPL_GPU_ERR_INVALID, "n_params is %d", n_params)
                                 : chg_kernel_by_name(task, name, &request->kernel);
  chg_leave(task, status == CHPL_GPU_OK ? chg_config_make(task, request, &config) : status);
  return config;
}

void *chpl_gpu_init_kernel_cfg(const char *name, int64_t num_threads, int blk_dim, int n_params,
                               int n_pids, int n_redbufs, int n_hostreg_vars, int32_t ln,
                               int32_t fn) {
  (void)n_pids, (void)n_redbufs, (void)n_hostreg_vars;
  request_t request = {.extent = {num_threads, 1, 1}, .block = (int[]){blk_dim, 1, 1}};
  return configure(name, &request, n_params, ln, fn);
}

void *chpl_gpu_init_kernel_cfg_3d(const char *name, int gx, int gy, int gz, int bx, int by, int bz,
                                  int n_params, int n_pids, int n_redbufs, int n_hostreg_vars,
                                  int32_t ln, int32_t fn) {
  (void)n_pids, (void)n_redbufs, (void)n_hostreg_vars;
  request_t request = {
      .extent = {gx, gy, gz}, .extent_is_grid = true, .block = (int[]){bx, by, bz}};
  return configure(name, &request, n_params, ln, fn);
}
