/* The IR of registered images, and waiting for it to be compiled. */
#include <string.h>

#include "runtime/module/links.h"

const code_t *chg_image_ir(const image_t *image) {
  for (size_t i = 0; i < image->contents.code_count; i++)
    if (image->contents.codes[i].format == CODE_IR)
      return &image->contents.codes[i];
  return NULL;
}

static bool holds(const code_t *code, const char *text) {
  return memmem(code->bytes, code->size, text, strlen(text)) != NULL;
}

/* Bitcode has its names in a table of plain bytes. Text spells them out too, except for escapes in
 * quotes. */
bool chg_ir_may_name(const code_t *ir, const char *name) {
  return holds(ir, name) || (holds(ir, "@\"") && holds(ir, "\\"));
}

/* With a NULL target, any will do. */
static compilation_t *finished_code(const image_t *image, const char *target) {
  for (compilation_t *each = image->compilations; each; each = each->next)
    if (each->state == COMPILATION_DONE && !chg_compilation_record(each, SYMBOLS_TARGET) &&
        (!target || strcmp(each->target, target) == 0))
      return each;
  return NULL;
}

const image_contents_t *chg_image_known_contents(const image_t *image) {
  const compilation_t *latest = finished_code(image, NULL);
  return latest ? &latest->contents : &image->contents;
}

static status_t start(image_t *image, const request_t *request, compilation_t **started) {
  TRY(chg_compilation_start(request, started));
  (*started)->next = image->compilations;
  image->compilations = *started;
  return CHPL_GPU_OK;
}

status_t chg_image_job(image_t *image, jit_job_t job, const char *target, compilation_t **found) {
  for (*found = image->compilations; *found; *found = (*found)->next)
    if ((*found)->job == job && strcmp((*found)->target, target) == 0)
      return CHPL_GPU_OK;
  request_module_t module = {.image = chg_handle_of(image), .ir = chg_image_ir(image)};
  return start(image, &(request_t){job, target, .modules = &module, .module_count = 1}, found);
}

/* A link that failed is tried again once there are other modules to link. */
static status_t find_or_link(image_t *image, const char *target, const link_plan_t *plan,
                             compilation_t **found) {
  request_t request = {JIT_COMPILE_LINKED,  target,
                       plan->modules.items, plan->links.items,
                       plan->modules.count, plan->links.count};
  digest_t key = chg_request_key(&request);
  for (*found = image->compilations; *found; *found = (*found)->next)
    if (memcmp(&(*found)->key, &key, sizeof key) == 0)
      return CHPL_GPU_OK;
  return start(image, &request, found);
}

/* Gives the result, or the compilation to wait for. */
static status_t take_outcome(image_t *image, compilation_t *compilation, awaited_t *awaited) {
  if (!chg_compilation_is_running(compilation))
    return chg_compilation_result(compilation);
  *awaited = (awaited_t){chg_handle_of(image), compilation};
  return CHPL_GPU_OK;
}

static status_t compile_linked(image_t *image, const char *target, compilation_t **compilation,
                               awaited_t *awaited) {
  link_plan_t plan = {0};
  status_t status = chg_links_plan(image, &plan);
  *awaited = plan.awaited;
  if (status == CHPL_GPU_OK && !awaited->image &&
      (status = find_or_link(image, target, &plan, compilation)) == CHPL_GPU_OK &&
      (status = take_outcome(image, *compilation, awaited)) != CHPL_GPU_OK && *plan.hint)
    /* The compiler's words about the runtime's own IR would mean nothing to the caller. */
    chg_fail(status, "%s%s%s", image->is_private ? "" : chg_failure_text(),
             image->is_private ? "" : "; ", plan.hint);
  chg_links_plan_free(&plan);
  return status;
}

/* Most IR needs no other image, so it is first compiled alone. */
static status_t advance(image_t *image, const char *target, compilation_t **compilation,
                        awaited_t *awaited) {
  if (!(*compilation = finished_code(image, target))) {
    TRY(chg_image_job(image, JIT_COMPILE_ALONE, target, compilation));
    TRY(take_outcome(image, *compilation, awaited));
    if (chg_compilation_record(*compilation, SYMBOLS_TARGET))
      TRY(compile_linked(image, target, compilation, awaited));
  }
  for (size_t i = 0; !awaited->image && i < (*compilation)->image_count; i++) {
    image_t *member = chg_handle_find(&chg_image_handles, (*compilation)->images[i]);
    if (member)
      member->has_fixed_links = true;
  }
  return CHPL_GPU_OK;
}

static bool is_running(awaited_t awaited) {
  return chg_handle_find(&chg_image_handles, awaited.image) &&
         chg_compilation_is_running(awaited.compilation);
}

status_t chg_image_compiled(image_t *image, const device_t *device,
                            const compilation_t **compiled) {
  compilation_t *compilation = NULL;
  awaited_t awaited = {0};
  for (backoff_t backoff = {0};;) {
    status_t status = CHPL_GPU_OK;
    pthread_mutex_lock(&chg_images_lock);
    if (!is_running(awaited)) {
      awaited = (awaited_t){0};
      status = advance(image, device->info.target, &compilation, &awaited);
    }
    if (status == CHPL_GPU_OK && awaited.image)
      backoff.file = chg_jit_process_socket(awaited.compilation->process);
    pthread_mutex_unlock(&chg_images_lock);
    TRY(status);
    if (!awaited.image)
      break;
    TRY(chg_image_pause(image, &backoff));
  }
  *compiled = compilation;
  return CHPL_GPU_OK;
}

/* No helper stays, since the runtime may not start. */
static status_t try_compiling(const code_t *ir, const char *target) {
  compilation_t *compilation;
  request_t request = {JIT_COMPILE_ALONE, target, .modules = &(request_module_t){.ir = ir},
                       .module_count = 1};
  TRY(chg_compilation_start(&request, &compilation));
  for (backoff_t backoff = {0}; chg_compilation_is_running(compilation);)
    chg_pause_thread(&backoff);
  status_t status = chg_compilation_result(compilation);
  chg_compilation_free(compilation);
  chg_jit_process_end_idle();
  return status;
}

status_t chg_images_require_code(const gpu_backend_t *backend, int device,
                                 const chpl_gpu_image_t *probe) {
  bool fits = false;
  pthread_mutex_lock(&chg_images_lock);
  for (image_t *image = LIST_FIRST(&chg_images); image && !fits;
       image = LIST_NEXT(image, among_images))
    for (size_t i = 0; i < image->contents.code_count; i++)
      fits |= backend->rank_code(device, &image->contents.codes[i]) > 0;
  pthread_mutex_unlock(&chg_images_lock);
  /* In a static program, a constructor may call init before the probe is registered. */
  const image_t *image = chg_handle_find(&chg_image_handles, probe);
  if (fits || !image)
    return CHPL_GPU_OK;
  gpu_device_info_t info;
  TRY(backend->describe(device, &info));
  status_t status = try_compiling(chg_image_ir(image), info.target);
  if (status != CHPL_GPU_OK)
    FAIL(status, "no code fits %s (%s), and %s", info.name, info.target, chg_failure_text());
  return CHPL_GPU_OK;
}
