/* The IR of registered images. All but the last function need chg_images_lock. */
#ifndef CHG_JIT_IMAGE_IR_H
#define CHG_JIT_IMAGE_IR_H

#include "runtime/image/image.h"

/* NULL if it has none. */
const code_t *chg_image_ir(const image_t *image);
/* False only if the IR certainly defines no such name. It compiles nothing. */
bool chg_ir_may_define(const code_t *ir, const char *name);

/* What the IR has become for the device. While the compiler runs this fails, and the caller must
 * pass that failure on to chg_images_unlock_or_retry. */
status_t chg_image_compiled(image_t *image, const device_t *device,
                            const image_contents_t **contents);
/* Those of the IR if it has been compiled, else those of the first code. */
const code_symbols_t *chg_image_known_symbols(const image_t *image);
void chg_image_forget_compiled(image_t *image);

/* Releases chg_images_lock. If the work under it stopped at a compilation, waits for that with no
 * lock held, and gives true: the work must then start again. */
bool chg_images_unlock_or_retry(void);

/* Sets `status` to what `work` gives under the lock. */
#define WITH_IMAGES(status, work)                                                                  \
  do {                                                                                             \
    pthread_mutex_lock(&chg_images_lock);                                                          \
    (status) = (work);                                                                             \
  } while (chg_images_unlock_or_retry())

#endif
