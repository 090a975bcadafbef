/* What a CPU device says of itself, as gpu/backend.h describes it. All of them are alike. */
#ifndef CHG_CPU_DEVICE_H
#define CHG_CPU_DEVICE_H

#include "gpu/backend.h"

/* Looks at the machine. Everything below needs it. */
status_t chg_cpu_survey(uint32_t warp_size);
uint32_t chg_cpu_warp_size(void);

status_t chg_cpu_describe(int device, gpu_device_info_t *info);
status_t chg_cpu_attribute(int device, gpu_attribute_t attribute, int *value);
int chg_cpu_rank_code(int device, const code_t *code);

#endif
