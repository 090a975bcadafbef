/* The memory that a device's kernels malloc from. */
#ifndef CHG_KERNEL_HEAP_H
#define CHG_KERNEL_HEAP_H

#include "gpu/heap_abi.h"
#include "runtime/device/device.h"

/* Gives the device's heap, and first makes it if need be. It goes with all other blocks. */
status_t chg_kernel_heap_of(device_t *device, kernel_heap_t *heap);
/* Frees every block of the device's heap, if it has one. No kernel may be using it. */
status_t chg_kernel_heap_reset(device_t *device);

#endif
