/* An image that the soak registers and unregisters, several copies at a time. */
#include <chpl-gpu-device.h>

uint32_t guest_amount = 7;

/* With a barrier it does not signal, and so has no system-wide fence. NVIDIA's driver loses memory
 * whenever it unloads a kernel that has one, which would hide a leak of ours. */
CHPL_GPU_KERNEL void guest_add(uint32_t *cell) {
  chpl_gpu_force_sync();
  *cell += guest_amount++;
}
