/* An image that the soak registers and unregisters, several copies at a time. */
#include <chpl-gpu-device.h>

uint32_t guest_amount = 7;

CHPL_GPU_KERNEL void guest_add(uint32_t *cell) {
  *cell += guest_amount++;
}
