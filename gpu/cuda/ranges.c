/* Named ranges for NVIDIA's profilers, through NVTX. That is all in headers, and loads whichever
 * tool the environment names. */
#include <stdlib.h>

#include "gpu/cuda/operations.h"

/* NVTX would define weak symbols, to be shared with a program that uses it too. These settings make
 * our copy private, so that the static library has no names but its own. */
#define __NVTX_LINKONCE_H__ /* NOLINT(bugprone-reserved-identifier,cert-dcl*): NVTX's guard */
#define NVTX_LINKONCE_DEFINE_GLOBAL static
#define NVTX_LINKONCE_DEFINE_FUNCTION static
#define NVTX_LINKONCE_FWDDECL_FUNCTION static
#define NVTX_SUPPORT_STATIC_INJECTION_LIBRARY 0
#include <nvtx3/nvToolsExt.h>

static nvtxDomainHandle_t domain; /* NULL without a tool */

/* NVTX itself would take the tool's path from the caller of a privileged program too. */
bool chg_cuda_is_profiled(void) {
  if (!domain && secure_getenv("NVTX_INJECTION64_PATH"))
    domain = nvtxDomainCreateA("chpl-gpu");
  return domain != NULL;
}

void chg_cuda_range_push(const char *text) {
  nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                 .size = sizeof range,
                                 .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                 .message.ascii = text};
  (void)nvtxDomainRangePushEx(domain, &range);
}

void chg_cuda_range_pop(void) {
  (void)nvtxDomainRangePop(domain);
}
