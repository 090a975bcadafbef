#include "runtime/ops/algorithms/operators.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/memory/block.h"
#include "runtime/module/links.h"

_Static_assert(CHPL_GPU_MAX_ELEMENT_SIZE == ELEMENT_WORDS * sizeof(uint64_t) &&
                   CHPL_GPU_MAX_CONTEXT_SIZE == sizeof(context_t),
               "the header states the kernels' limits");

#define EMBED_IR(name)                                                                             \
  __asm__(".pushsection .rodata\n.balign 16\nchg_" #name                                           \
          "_ir: .incbin \"runtime/ops/algorithms/" #name ".gpu.bc\"\nchg_" #name                   \
          "_ir_end:\n.popsection");                                                                \
  __attribute__((visibility("hidden"))) extern const char chg_##name##_ir[], chg_##name##_ir_end[]
EMBED_IR(constants);
EMBED_IR(fold_by);
EMBED_IR(select_by);
EMBED_IR(sort_by);

static const char *const fold_kernels[MOST_KERNELS] = {
    "chg_scan_by_tiles", "chg_fold_by_chunks", "chg_scan_by_chunks", "chg_reduce_by_blocks"};
static const char *const sort_kernels[MOST_KERNELS] = {"chg_sort_by_tiles", "chg_sort_by_merging",
                                                       "chg_sort_by_splits"};

static const struct {
  const char *start, *end;
  const char *function, *role, *const *kernels;
} uses[] = {
    [FOR_FOLD] = {chg_fold_by_ir, chg_fold_by_ir_end, "chg_combine", "operator", fold_kernels},
    [FOR_SEGMENTED_FOLD] = {chg_fold_by_ir, chg_fold_by_ir_end, "chg_combine", "operator",
                            fold_kernels},
    [FOR_SELECT] = {chg_select_by_ir, chg_select_by_ir_end, "chg_keep", "predicate", fold_kernels},
    [FOR_SORT] = {chg_sort_by_ir, chg_sort_by_ir_end, "chg_less", "comparison", sort_kernels},
};

/* All that the compiled code depends on. It has no padding, since these are compared as bytes. */
typedef struct {
  const char *function, *map; /* interned */
  const chpl_gpu_image_t *image;
  uint16_t size, use;
  uint32_t is_for_host;
} variant_t;

typedef struct specialised {
  variant_t variant;
  builtin_t kernels[MOST_KERNELS];
  chpl_gpu_image_t *image;
  struct specialised *next;
  size_t users;
  bool is_listed;      /* in the tree; otherwise it goes with its last user */
  uint64_t checked_at; /* chg_images_version when its functions were last seen, or 0 */
} specialised_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree; /* of tsearch */
static specialised_t *all;
static chpl_gpu_image_t *constants;

/* The driver is slow to answer about memory that is not ours, so it is not asked. */
static status_t require_host(const void *address, size_t size, const char *role) {
  return !address || chg_block_find(address, &(region_t){0})
             ? chg_region_require_host(address, size, role)
             : CHPL_GPU_OK;
}

status_t chg_operator_check(const task_t *task, const chpl_gpu_operator_t *op, operator_use_t use,
                            context_t *context) {
  const char *role = uses[use].role;
  TRY(chg_require_running(task));
  REQUIRE(op && op->function && *op->function, "the %s names no function", role);
  REQUIRE(op->size >= 1 && op->size <= CHPL_GPU_MAX_ELEMENT_SIZE,
          "the elements of %s '%.200s' have %zu bytes, but must have from 1 to %d", role,
          op->function, op->size, CHPL_GPU_MAX_ELEMENT_SIZE);
  REQUIRE(op->context_size <= sizeof *context,
          "the context of %s '%.200s' has %zu bytes, and the limit is %zu", role, op->function,
          op->context_size, sizeof *context);
  REQUIRE(!op->context || op->context_size, "%s '%.200s' has a context, but its context_size is 0",
          role, op->function);
  bool folds = use == FOR_FOLD || use == FOR_SEGMENTED_FOLD;
  REQUIRE(folds || !op->map, "only a reduction or a scan takes a map, and %s '%.200s' has one",
          role, op->function);
  if (folds)
    TRY(require_host(op->identity, op->size, "the operator's identity"));
  if (op->context_size) {
    TRY(require_host(op->context, op->context_size, "the operator's context"));
    memcpy(context, op->context, op->context_size);
  }
  return CHPL_GPU_OK;
}

/* ---- Making one ---- */

static status_t link_number(image_t *image, const char *name, size_t number) {
  char symbol[sizeof "chg_number_000"];
  (void)snprintf(symbol, sizeof symbol, "chg_number_%03u", (unsigned)number % 1000);
  return chg_image_link(image, name, chg_handle_find(&chg_image_handles, constants), symbol);
}

/* Needs chg_images_lock. */
static status_t link_all(const specialised_t *made) {
  const variant_t *variant = &made->variant;
  image_t *image = chg_handle_find(&chg_image_handles, made->image);
  const image_t *provider = chg_handle_find(&chg_image_handles, variant->image);
  if (variant->image && !provider)
    return chg_handle_refuse(&chg_image_handles, variant->image), CHPL_GPU_ERR_INVALID;
  REQUIRE(!provider || chg_image_ir(provider), "its image has no IR");
  TRY(link_number(image, "chg_element_size", variant->size));
  TRY(link_number(image, "chg_is_for_host", variant->is_for_host));
  TRY(link_number(image, "chg_is_mapped", variant->map != NULL));
  TRY(link_number(image, "chg_is_segmented", variant->use == FOR_SEGMENTED_FOLD));
  TRY(chg_image_link(image, uses[variant->use].function, provider, variant->function));
  return variant->map
             ? chg_image_link(image, "chg_map", provider, variant->map)
             : chg_image_link(image, "chg_map", chg_handle_find(&chg_image_handles, constants),
                              "chg_no_map");
}

static status_t make_image(specialised_t *made) {
  size_t use = made->variant.use;
  if (!constants)
    TRY(chg_image_add_private(chg_constants_ir,
                              (uintptr_t)chg_constants_ir_end - (uintptr_t)chg_constants_ir,
                              &constants));
  TRY(chg_image_add_private(uses[use].start, (size_t)(uses[use].end - uses[use].start),
                            &made->image));
  for (size_t k = 0; k < MOST_KERNELS; k++)
    made->kernels[k] = (builtin_t){&made->image, uses[use].kernels[k], NULL};
  pthread_mutex_lock(&chg_images_lock);
  status_t status = link_all(made);
  pthread_mutex_unlock(&chg_images_lock);
  return status;
}

/* ---- Keeping them, under the lock ---- */

static int by_variant(const void *a, const void *b) {
  return memcmp(a, b, sizeof(variant_t));
}

static void unlist(specialised_t *each) {
  if (each->is_listed)
    tdelete(each, &tree, by_variant);
  each->is_listed = false;
}

/* A name may mean another function once the image that had it is unregistered. */
static void unlist_if_stale(specialised_t *each) {
  uint64_t version = chg_images_version;
  if (!each->checked_at || each->checked_at == version)
    return;
  each->checked_at = version;
  if (chg_image_has_lost_a_provider(each->image))
    unlist(each);
}

/* `found` is set even on failure, unless there is no memory for it. */
static status_t find_or_make(const variant_t *variant, specialised_t **found) {
  specialised_t **node = (specialised_t **)tfind(variant, &tree, by_variant);
  if ((*found = node ? *node : NULL))
    unlist_if_stale(*found);
  if (*found && (*found)->is_listed) {
    (*found)->users++;
    return CHPL_GPU_OK;
  }
  for (specialised_t *each = all; each; each = each->next)
    unlist_if_stale(each);
  specialised_t key = {*variant, .next = all, .users = 1, .is_listed = true};
  if (!(*found = chg_tree_intern(&tree, &key, sizeof key, by_variant)))
    return chg_fail_no_host_memory(sizeof key);
  all = *found;
  status_t status = make_image(*found);
  if (status != CHPL_GPU_OK)
    unlist(*found);
  return status;
}

/* Unregistering waits for the devices, so it is done without the lock. */
static void remove_unlisted(void) {
  specialised_t *removed = NULL;
  pthread_mutex_lock(&lock);
  for (specialised_t **link = &all, *each; (each = *link);) {
    if (each->is_listed || each->users) {
      link = &each->next;
      continue;
    }
    *link = each->next;
    each->next = removed;
    removed = each;
  }
  pthread_mutex_unlock(&lock);
  for (specialised_t *each; (each = removed); free(each)) {
    removed = each->next;
    if (each->image)
      (void)chg_image_remove(each->image);
  }
}

static void give_back(specialised_t *taken) {
  pthread_mutex_lock(&lock);
  taken->users--;
  if (!taken->checked_at) /* it has never compiled */
    unlist(taken);
  pthread_mutex_unlock(&lock);
}

status_t chg_operator_close(call_t *call, status_t status) {
  if (call->operator_kernels)
    give_back((specialised_t *)((char *)call->operator_kernels - offsetof(specialised_t, kernels)));
  return chg_call_close(call, status);
}

static status_t intern(const char *text, const char **interned) {
  name_t *name;
  if (!text)
    return CHPL_GPU_OK;
  TRY(chg_name_intern(text, &name));
  *interned = name->text;
  return CHPL_GPU_OK;
}

static void explain_failure(status_t status, const chpl_gpu_operator_t *op, operator_use_t use) {
  if (op->map)
    chg_fail(status, "cannot use operator '%.200s' with map '%.200s': %s", op->function, op->map,
             chg_failure_text());
  else
    chg_fail(status, "cannot use %s '%.200s': %s", uses[use].role, op->function,
             chg_failure_text());
}

status_t chg_operator_take(call_t *call, const chpl_gpu_operator_t *op, operator_use_t use) {
  variant_t variant = {
      .image = op->image, (uint16_t)op->size, (uint16_t)use, chg_runtime.backend->runs_on_host};
  TRY(intern(op->function, &variant.function));
  TRY(intern(op->map, &variant.map));
  specialised_t *taken;
  pthread_mutex_lock(&lock);
  uint64_t version = chg_images_version;
  status_t status = find_or_make(&variant, &taken);
  bool is_new = !taken || !taken->checked_at;
  pthread_mutex_unlock(&lock);
  if (!taken)
    return status;
  if (status == CHPL_GPU_OK)
    status = chg_builtin_bind(taken->kernels, call->queue->device, &(binding_t *){NULL});
  if (status == CHPL_GPU_OK && is_new) {
    pthread_mutex_lock(&lock);
    taken->checked_at = version;
    pthread_mutex_unlock(&lock);
  }
  if (status != CHPL_GPU_OK) {
    give_back(taken);
    explain_failure(status, op, use);
  }
  if (is_new)
    remove_unlisted();
  call->operator_kernels = status == CHPL_GPU_OK ? taken->kernels : NULL;
  return status;
}
