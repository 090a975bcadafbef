#include "runtime/core/site.h"

#include <pthread.h>

#include "runtime/core/error.h"
#include "runtime/core/hooks.h"
#include "runtime/core/names.h"

/* Far above any index of a language's own table, which the hook serves. */
enum { FIRST_REGISTERED = 1 << 30 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char **files;
static size_t file_count, file_capacity;

const char *chg_site_file(site_t site) {
  if (!site.line && !site.file)
    return NULL;
  const char *name = NULL;
  if (site.file >= FIRST_REGISTERED) {
    size_t index = (size_t)(site.file - FIRST_REGISTERED);
    pthread_mutex_lock(&lock);
    name = index < file_count ? files[index] : NULL;
    pthread_mutex_unlock(&lock);
  } else if (chg_hooks.filename) {
    name = chg_hooks.filename(site.file);
  }
  return name ? name : "<unknown>";
}

static status_t add_file(name_t *name) {
  TRY(chg_array_reserve((void *)&files, &file_capacity, file_count + 1, sizeof *files));
  name->file_index = FIRST_REGISTERED + (int32_t)file_count;
  files[file_count++] = name->text;
  return CHPL_GPU_OK;
}

static status_t register_filename(const char *text, int32_t *index) {
  REQUIRE(text, "the file name is NULL");
  name_t *name;
  TRY(chg_name_intern(text, &name));
  pthread_mutex_lock(&lock);
  status_t status = name->file_index ? CHPL_GPU_OK : add_file(name);
  *index = name->file_index;
  pthread_mutex_unlock(&lock);
  return status;
}

int32_t chpl_gpu_register_filename(const char *name) {
  task_t *task = chg_enter(0, 0);
  int32_t index = 0;
  chg_leave(task, register_filename(name, &index));
  return index;
}
