/* A stand-in for NVIDIA's profilers, which NVTX loads by NVTX_INJECTION64_PATH. It keeps a log of
 * ranges, as "domain[text]" with inner ones inside. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/common/core.h"

DBL_EXPORT const char *nvtx_tool_log(void);
DBL_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

static _Thread_local char ranges[4096];
static _Thread_local int depth;

/* The calling thread's. */
const char *nvtx_tool_log(void) {
  return ranges;
}

static nvtxDomainHandle_t create_domain(const char *name) {
  static char the_domain[64];
  snprintf(the_domain, sizeof the_domain, "%s", name);
  return (nvtxDomainHandle_t)the_domain;
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range) {
  if (range->version != NVTX_VERSION || range->size != NVTX_EVENT_ATTRIB_STRUCT_SIZE ||
      range->messageType != NVTX_MESSAGE_TYPE_ASCII)
    abort();
  size_t used = strlen(ranges);
  snprintf(ranges + used, sizeof ranges - used, "%s[%s", (char *)domain, range->message.ascii);
  return depth++;
}

static int pop(nvtxDomainHandle_t domain) {
  if (!domain || depth == 0)
    abort();
  size_t used = strlen(ranges);
  snprintf(ranges + used, sizeof ranges - used, "]");
  return --depth;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable functions;
  unsigned count;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &functions, &count))
    return 0;
  *functions[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
  *functions[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
  *functions[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
  return 1;
}
