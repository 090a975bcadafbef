/* See mirror.h. */
#include "tests/conformance/mirror.h"

mirror_t *new_mirrors(size_t size) {
  mirror_t *mirrors = host_memory(MIRRORS * sizeof *mirrors);
  for (size_t i = 0; i < MIRRORS; i++) {
    chpl_gpu_ptr_kind_t kind = every_kind[i / 2];
    int device = i % 2 ? chpl_gpu_num_devices - 1 : 0;
    /* Callers also give a device's number for memory that is on the host. */
    bool on_host = (kind == CHPL_GPU_PTR_HOST || kind == CHPL_GPU_PTR_REGISTERED) && i % 2 == 0;
    mirrors[i] = (mirror_t){memory_of_kind(kind, device, size), random_bytes(size), size,
                            on_host ? HOST : device};
    store(mirrors[i].memory, mirrors[i].model, size);
  }
  return mirrors;
}

void assert_mirrored(const mirror_t *mirror) {
  uint8_t *seen = malloc(mirror->size);
  load(seen, mirror->memory, mirror->size);
  if (memcmp(seen, mirror->model, mirror->size) != 0)
    assert_memory_equal(seen, mirror->model, mirror->size);
  free(seen);
}
