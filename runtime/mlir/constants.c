#include "runtime/mlir/constants.h"

#include <link.h>

typedef struct {
  uintptr_t start;
  size_t size;
} range_t;

static int read_era(struct dl_phdr_info *object, size_t size, void *era) {
  (void)size;
  *(uint64_t *)era = object->dlpi_subs + 1;
  return 1;
}

uint64_t chg_constants_era(void) {
  uint64_t era = 1;
  dl_iterate_phdr(read_era, &era);
  return era;
}

static int holds_range(struct dl_phdr_info *object, size_t size, void *wanted) {
  (void)size;
  const range_t *range = wanted;
  for (size_t i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    uintptr_t offset = range->start - (object->dlpi_addr + segment->p_vaddr);
    if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && offset < segment->p_memsz &&
        range->size <= segment->p_memsz - offset)
      return 1;
  }
  return 0;
}

bool chg_constants_hold(const void *bytes, size_t size) {
  return dl_iterate_phdr(holds_range, &(range_t){(uintptr_t)bytes, size});
}
