/* Memory, as gpu/backend.h describes it. Every kind is the process's own, shared by all devices. */
#ifndef CHG_CPU_MEMORY_H
#define CHG_CPU_MEMORY_H

#include "gpu/backend.h"

/* Notes how much the process may have. Everything below needs it. */
void chg_cpu_measure_memory(void);
uint64_t chg_cpu_memory_bytes(void);

status_t chg_cpu_alloc(int device, gpu_memory_t memory, size_t size, void **address);
void chg_cpu_free(int device, gpu_memory_t memory, void *address);
status_t chg_cpu_memory_free_now(int device, uint64_t *bytes);
status_t chg_cpu_host_register(int device, void *base, size_t size, void **device_base);
void chg_cpu_host_unregister(int device, void *base);
void chg_cpu_identify(const void *address, gpu_allocation_t *found);

#endif
