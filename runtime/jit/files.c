#include "runtime/jit/files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/core/support.h"
#include "runtime/image/container.h"

bool chg_file_read(int file, size_t size, blob_t *contents) {
  char *bytes = aligned_alloc(CONTAINER_ALIGNMENT, round_up(size + 1, CONTAINER_ALIGNMENT));
  if (!bytes)
    return false;
  size_t done = 0;
  for (ssize_t got; done < size; done += (size_t)MAX(got, 0)) {
    got = pread(file, bytes + done, size - done, (off_t)done);
    if (got == 0 || (got < 0 && errno != EINTR))
      break; /* whoever reads the contents finds them cut off */
  }
  *contents = (blob_t){bytes, done};
  return true;
}

/* Passing the limit would raise SIGXFSZ, which ends the program. */
static bool is_within_limit(int file, size_t size) {
  struct rlimit limit;
  errno = EFBIG;
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
         (rlim_t)lseek(file, 0, SEEK_CUR) + size <= limit.rlim_cur;
}

bool chg_file_write(int file, const void *bytes, size_t size) {
  if (!is_within_limit(file, size))
    return false;
  for (size_t done = 0; done < size;) {
    ssize_t written = write(file, (const char *)bytes + done, size - done);
    if (written < 0 && errno != EINTR)
      return false;
    done += (size_t)MAX(written, 0);
  }
  return true;
}
