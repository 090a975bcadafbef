/* Registering and unregistering images. */
#include <search.h>
#include <stdlib.h>

#include "runtime/image/directory.h"

pthread_mutex_t chg_images_lock = PTHREAD_MUTEX_INITIALIZER;
struct image_list chg_images;
_Atomic uint64_t chg_images_version = 1;
handle_kind_t chg_image_handles = {.noun = "image",
                                   .ended_by = "unregistered",
                                   .size = sizeof(image_t),
                                   .rest = SIZE_MAX,
                                   .lock = PTHREAD_MUTEX_INITIALIZER};

/* What Chapel's compiler defines. */
extern __attribute__((weak, visibility("default"))) const char *chpl_gpuBinary;
extern __attribute__((weak, visibility("default"))) const uint64_t chpl_gpuBinarySize;

static status_t add_image(const void *bytes, size_t size, image_t **added) {
  image_contents_t contents;
  image_complaint_t complaint;
  image_verdict_t verdict = chg_image_read(bytes, size, &contents, &complaint);
  if (verdict == IMAGE_NO_MEMORY)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory to read an image of %zu bytes", size);
  if (verdict == IMAGE_BAD)
    FAIL(CHPL_GPU_ERR_BAD_IMAGE, "bad image of %zu bytes: %s", size, complaint.text);
  listing_t *listings = chg_directory_make_room(&contents);
  image_t *image = listings ? chg_handle_take(&chg_image_handles) : NULL;
  if (!image) {
    free(listings);
    chg_image_contents_release(&contents);
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  }
  image->contents = contents;
  image->listings = listings;
  *added = image;
  pthread_mutex_lock(&chg_images_lock);
  LIST_INSERT_HEAD(&chg_images, image, among_images);
  chg_directory_add(image);
  chg_images_version++;
  pthread_mutex_unlock(&chg_images_lock);
  return CHPL_GPU_OK;
}

chpl_gpu_image_t *chpl_gpu_register_image(const void *bytes, size_t size) {
  task_t *task = chg_enter(0, 0);
  image_t *image = NULL;
  /* Another thread may have held the lock at the fork. */
  chg_leave(task, chg_runtime.phase == PHASE_FORKED ? chg_require_running(task)
                                                    : add_image(bytes, size, &image));
  return image;
}

status_t chg_images_add_program_binary(void) {
  static image_t *added;
  if (added || !&chpl_gpuBinary || !chpl_gpuBinary)
    return CHPL_GPU_OK;
  if (!&chpl_gpuBinarySize)
    FAIL(CHPL_GPU_ERR_BAD_IMAGE, "the program defines chpl_gpuBinary but not chpl_gpuBinarySize");
  status_t status = add_image(chpl_gpuBinary, chpl_gpuBinarySize, &added);
  return status ? chg_fail(status, "chpl_gpuBinary: %s", chg_failure_text()) : CHPL_GPU_OK;
}

static void keep_kernel(void *kernel) {
  (void)kernel;
}

static status_t unlist(image_t *image, bool *was_loaded) {
  TRY(chg_handle_check(&chg_image_handles, image));
  LIST_REMOVE(image, among_images);
  chg_directory_remove(image);
  chg_handle_revoke(&image->handle);
  chg_images_version++;
  *was_loaded = image->modules != NULL;
  return CHPL_GPU_OK;
}

static status_t remove_image(image_t *image) {
  bool was_loaded = false;
  chg_life_cycle_lock();
  pthread_mutex_lock(&chg_images_lock);
  status_t status = unlist(image, &was_loaded);
  pthread_mutex_unlock(&chg_images_lock);
  if (was_loaded) {
    chg_devices_drain();
    chg_image_unload(image);
  }
  chg_life_cycle_unlock();
  TRY(status);
  tdestroy(image->kernels_by_name, keep_kernel);
  chg_image_contents_release(&image->contents);
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_unregister_image(chpl_gpu_image_t *image) {
  /* Objects unregister as the process ends. Waiting then could hang, and nothing needs undoing. */
  if (!image || chg_runtime.exiting || chg_runtime.phase == PHASE_FORKED)
    return CHPL_GPU_OK;
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, remove_image(image));
}

void chg_images_unload_all(void) {
  pthread_mutex_lock(&chg_images_lock);
  for (image_t *image = LIST_FIRST(&chg_images); image; image = LIST_NEXT(image, among_images))
    chg_image_unload(image);
  chg_images_version++;
  pthread_mutex_unlock(&chg_images_lock);
}
