#include "runtime/jit/image_ir.h"

#include <string.h>

#include "runtime/core/wait.h"
#include "runtime/jit/compilation.h"

/* What the holder of chg_images_lock has to wait for, once it lets go. */
typedef struct {
  image_t *image;
  const char *target;
} awaited_t;

static awaited_t awaited;

const code_t *chg_image_ir(const image_t *image) {
  for (size_t i = 0; i < image->contents.code_count; i++)
    if (image->contents.codes[i].format == CODE_IR)
      return &image->contents.codes[i];
  return NULL;
}

static bool holds(const code_t *code, const char *text) {
  return memmem(code->bytes, code->size, text, strlen(text)) != NULL;
}

/* Bitcode has its names in a table of plain bytes. Text spells them out too, except in quotes. */
bool chg_ir_may_define(const code_t *ir, const char *name) {
  return holds(ir, name) || (holds(ir, "@\"") && holds(ir, "\\"));
}

static compilation_t *compilation_for(const image_t *image, const char *target) {
  compilation_t *compilation = image->compilations;
  while (compilation && strcmp(compilation->target, target) != 0)
    compilation = compilation->next;
  return compilation;
}

status_t chg_image_compiled(image_t *image, const device_t *device,
                            const image_contents_t **contents) {
  const char *target = device->info.target;
  compilation_t *compilation = compilation_for(image, target);
  if (!compilation) {
    TRY(chg_compilation_start(chg_image_ir(image), target, &compilation));
    compilation->next = image->compilations;
    image->compilations = compilation;
  }
  if (chg_compilation_is_running(compilation)) {
    awaited = (awaited_t){image, target};
    FAIL(CHPL_GPU_ERR_UNSUPPORTED, "the image's IR is still being compiled");
  }
  *contents = &compilation->contents;
  return chg_compilation_result(compilation);
}

const code_symbols_t *chg_image_known_symbols(const image_t *image) {
  const compilation_t *latest = image->compilations;
  return (latest && latest->state == COMPILATION_DONE ? latest->contents : image->contents)
      .codes->symbols;
}

void chg_image_forget_compiled(image_t *image) {
  for (compilation_t *compilation; (compilation = image->compilations);) {
    image->compilations = compilation->next;
    chg_compilation_free(compilation);
  }
}

/* The image may have been unregistered since the last look, and its compilations freed. */
static bool is_running(awaited_t wanted) {
  pthread_mutex_lock(&chg_images_lock);
  compilation_t *compilation = chg_handle_is_live(&chg_image_handles, wanted.image)
                                   ? compilation_for(wanted.image, wanted.target)
                                   : NULL;
  bool running = compilation && chg_compilation_is_running(compilation);
  pthread_mutex_unlock(&chg_images_lock);
  return running;
}

bool chg_images_unlock_or_retry(void) {
  awaited_t wanted = awaited;
  awaited.image = NULL;
  pthread_mutex_unlock(&chg_images_lock);
  if (!wanted.image)
    return false;
  for (patience_t patience = {0}; is_running(wanted);)
    chg_pause(&patience);
  return true;
}
