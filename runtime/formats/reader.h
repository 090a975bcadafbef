/* Finds out what an image holds. Used by the runtime and by chpl-gpu-cc, so it depends on neither.
 * An image is untrusted: no reader reads past its end, and time and memory follow its size. */
#ifndef CHG_FORMATS_READER_H
#define CHG_FORMATS_READER_H

#include "gpu/code.h"

typedef struct {
  size_t code_count; /* at least 1 */
  const code_t *codes;
  void *storage; /* owns everything above but the bytes that lie in the image */
} image_contents_t;

typedef enum { IMAGE_READ, IMAGE_BAD, IMAGE_NO_MEMORY } image_verdict_t;

typedef struct {
  char text[256];
} image_complaint_t;

/* Takes a container, LLVM IR, PTX, a cubin, a fatbin, an AMD code object or a clang offload bundle,
 * at any alignment. On IMAGE_BAD the complaint says what is wrong; on any failure there is nothing
 * to release. */
image_verdict_t chg_image_read(const void *bytes, size_t size, image_contents_t *contents,
                               image_complaint_t *complaint);
void chg_image_contents_release(image_contents_t *contents);

/* Whether these bytes start as text in UTF-16 does, which some editors save. */
bool chg_is_utf16(const char *text, size_t size);

/* NULL if there is none of that name. */
const code_kernel_t *chg_symbols_kernel(const code_symbols_t *symbols, const char *name);
const code_global_t *chg_symbols_global(const code_symbols_t *symbols, const char *name);
/* What the code itself calls the kernel or variable of that name, for a driver to look up. */
const char *chg_kernel_symbol(const code_symbols_t *symbols, const char *name);
const char *chg_global_symbol(const code_symbols_t *symbols, const char *name);
/* Gives false only if the code's kernels certainly have no variable outside a launch's memory. */
bool chg_code_has_variables(const code_t *code);

/* Packs codes, which are alternatives for one image, into a container that the caller frees; NULL
 * if memory runs out. Symbols are stored for our own code and need not be sorted; those of
 * ready-made code are read from it again. Each code is aligned to 64 and followed by a NUL. */
void *chg_container_write(const code_t *codes, size_t code_count, size_t *size);

#endif
