/* A plugin with its own init and finalize. It is linked with each version of plugin.gpu.c. */
#include "chpl-gpu.h"

extern chpl_gpu_image_t *plugin_image;

__attribute__((constructor)) static void start(void) {
  chpl_gpu_init();
}

__attribute__((destructor)) static void stop(void) {
  chpl_gpu_finalize();
}

__attribute__((visibility("default"))) chpl_gpu_kernel_t *plugin_kernel(void);

chpl_gpu_kernel_t *plugin_kernel(void) {
  return chpl_gpu_get_kernel(plugin_image, "map_0");
}
