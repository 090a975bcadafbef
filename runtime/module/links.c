#include "runtime/module/links.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
  const char *name, *symbol; /* both follow the struct */
  const void *provider;      /* a handle */
} link_t;

static int compare_names(const void *a, const void *b) {
  return strcmp(((const link_t *)a)->name, ((const link_t *)b)->name);
}

static link_t *link_named(const image_t *image, const char *name) {
  link_t **node = (link_t **)tfind(&(link_t){.name = name}, &image->links, compare_names);
  return node ? *node : NULL;
}

status_t chg_image_link(image_t *image, const char *name, const image_t *provider,
                        const char *symbol) {
  size_t name_size = strlen(name) + 1, symbol_size = strlen(symbol) + 1;
  link_t *link = malloc(sizeof *link + name_size + symbol_size), **node = NULL;
  if (link) {
    char *text = (char *)(link + 1);
    *link = (link_t){memcpy(text, name, name_size), memcpy(text + name_size, symbol, symbol_size),
                     chg_handle_of(provider)};
    node = (link_t **)tsearch(link, &image->links, compare_names);
  }
  if (!node || *node != link)
    free(node ? *node : link);
  if (!node)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory to link '%s'", name);
  *node = link;
  return CHPL_GPU_OK;
}

void chg_image_forget_links(image_t *image) {
  tdestroy(image->links, free);
  image->links = NULL;
  image->has_fixed_links = false;
}

/* ---- Symbols ---- */

static const code_t *known_symbols(const image_t *image) {
  const code_t *symbols = NULL;
  for (const compilation_t *each = image->compilations; each && !symbols; each = each->next)
    symbols = chg_compilation_record(each, SYMBOLS_TARGET);
  return symbols;
}

/* Gives NULL if the plan must wait for them. */
static status_t find_symbols(image_t *image, link_plan_t *plan, const code_t **symbols) {
  if ((*symbols = known_symbols(image)))
    return CHPL_GPU_OK;
  compilation_t *listing;
  TRY(chg_image_job(image, JIT_LIST_SYMBOLS, "", &listing));
  if (chg_compilation_is_running(listing)) {
    plan->awaited = (awaited_t){chg_handle_of(image), listing};
    return CHPL_GPU_OK;
  }
  TRY(chg_compilation_result(listing));
  if (!(*symbols = known_symbols(image)))
    FAIL(CHPL_GPU_ERR_BAD_IMAGE, JIT_PROGRAM " did not list an image's symbols");
  return CHPL_GPU_OK;
}

static request_module_t described(const image_t *image) {
  request_module_t module = {chg_handle_of(image), chg_image_ir(image), ""};
  const code_t *symbols = known_symbols(image);
  if (image->is_private)
    chg_append(module.name, sizeof module.name, "", "the algorithm");
  else if (symbols && symbols->size)
    chg_append(module.name, sizeof module.name, "", "%s", (const char *)symbols->bytes);
  else
    chg_append(module.name, sizeof module.name, "", "image %p", module.image);
  return module;
}

/* ---- Finding a provider ---- */

static bool may_provide(const image_t *image, const char *name) {
  const code_t *ir = chg_image_ir(image);
  return ir && !image->is_private && chg_handle_is_live(&image->handle) &&
         !(ir->symbols->kernel_count && chg_is_internal_name(ir->symbols->kernels->name)) &&
         (known_symbols(image) || chg_ir_may_name(ir, name));
}

/* IR that cannot be read defines nothing, and matters only if the symbol is then missing. */
static status_t find_kind(image_t *image, const char *name, link_plan_t *plan, uint64_t *kind) {
  const code_t *symbols = NULL;
  status_t status = find_symbols(image, plan, &symbols);
  const code_global_t *symbol = symbols ? chg_symbols_global(symbols->symbols, name) : NULL;
  *kind = symbol ? symbol->size : SYMBOL_OPEN;
  if (status == CHPL_GPU_ERR_BAD_IMAGE && !*plan->hint)
    chg_append(plan->hint, sizeof plan->hint, "", "%s", chg_failure_text());
  return status == CHPL_GPU_ERR_BAD_IMAGE ? CHPL_GPU_OK : status;
}

/* A strong definition wins, or else the oldest of the weak ones. */
static status_t link_by_name(image_t *user, const char *open, const char *name, link_plan_t *plan) {
  const image_t *strong = NULL, *weak = NULL;
  for (image_t *image = LIST_FIRST(&chg_images); image && !plan->awaited.image;
       image = LIST_NEXT(image, among_images)) {
    uint64_t kind = SYMBOL_OPEN;
    if (image != user && may_provide(image, name))
      TRY(find_kind(image, name, plan, &kind));
    if (kind == SYMBOL_STRONG && strong)
      FAIL(CHPL_GPU_ERR_BAD_IMAGE, "%s uses '%s', which is defined in both %s and %s",
           described(user).name, name, described(image).name, described(strong).name);
    strong = kind == SYMBOL_STRONG ? image : strong;
    weak = kind == SYMBOL_WEAK ? image : weak;
  }
  if (plan->awaited.image || !(strong || weak))
    return CHPL_GPU_OK;
  return chg_image_link(user, open, strong ? strong : weak, name);
}

/* ---- Plans ---- */

static status_t find_place(link_plan_t *plan, image_t *image, uint32_t *place) {
  if (image->place >= plan->modules.count ||
      plan->modules.items[image->place].image != chg_handle_of(image)) {
    TRY(ARRAY_RESERVE(plan->modules, plan->modules.count + 1));
    image->place = (uint32_t)plan->modules.count++;
    plan->modules.items[image->place] = described(image);
  }
  *place = image->place;
  return CHPL_GPU_OK;
}

static image_t *provider_of(const link_t *link) {
  return link ? chg_handle_find(&chg_image_handles, link->provider) : NULL;
}

/* A link that code has been compiled with never changes, or the copies of one function could come
 * to use different variables. A name that stays open is an error only if a kernel reaches it. */
static status_t plan_link(image_t *user, const char *name, link_plan_t *plan) {
  const link_t *link = link_named(user, name);
  if (!link || (!provider_of(link) && !user->has_fixed_links)) {
    TRY(link_by_name(user, name, link ? link->symbol : name, plan));
    link = link_named(user, name);
  }
  image_t *provider = provider_of(link);
  if (!provider) {
    if (link && !link->provider && !*plan->hint)
      chg_append(plan->hint, sizeof plan->hint, "",
                 "no registered image has the IR of a function '%s'", link->symbol);
    if (link && !*plan->hint)
      chg_append(plan->hint, sizeof plan->hint, "",
                 "%s was linked to the '%s' of an image that has been unregistered",
                 described(user).name, name);
    return CHPL_GPU_OK;
  }
  request_link_t planned = {{.user = user->place}, link->name, link->symbol};
  TRY(find_place(plan, provider, &planned.ends.provider));
  TRY(ARRAY_RESERVE(plan->links, plan->links.count + 1));
  plan->links.items[plan->links.count++] = planned;
  return CHPL_GPU_OK;
}

status_t chg_links_plan(image_t *image, link_plan_t *plan) {
  TRY(find_place(plan, image, &(uint32_t){0}));
  for (size_t i = 0; i < plan->modules.count && !plan->awaited.image; i++) {
    image_t *user = chg_handle_slot(&chg_image_handles, plan->modules.items[i].image);
    const code_t *listed;
    TRY(find_symbols(user, plan, &listed));
    for (size_t k = 0; listed && !plan->awaited.image && k < listed->symbols->global_count; k++)
      if (listed->symbols->globals[k].size == SYMBOL_OPEN)
        TRY(plan_link(user, listed->symbols->globals[k].name, plan));
  }
  return CHPL_GPU_OK;
}

static void note_if_lost(const void *node, VISIT visit, void *has_lost) {
  (void)visit;
  const link_t *link = *(const link_t *const *)node;
  *(bool *)has_lost |= link->provider && !provider_of(link);
}

bool chg_image_has_lost_a_provider(const chpl_gpu_image_t *handle) {
  bool has_lost = false;
  pthread_mutex_lock(&chg_images_lock);
  twalk_r(((image_t *)chg_handle_slot(&chg_image_handles, handle))->links, note_if_lost, &has_lost);
  pthread_mutex_unlock(&chg_images_lock);
  return has_lost;
}

void chg_links_plan_free(link_plan_t *plan) {
  free(plan->modules.items);
  free(plan->links.items);
}
