/* Contexts and the objects that they own: valid handles, and leaks. */
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "tests/doubles/common/core.h"
#include "tests/doubles/common/probe.h"

int dbl_lost[DBL_MAX_DEVICES];
int dbl_waiters;

static LIST_HEAD(, dbl_object) objects;
static void *handles; /* a tsearch tree of the same */
static int open_contexts;

static int by_address(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *dbl_object_new(const dbl_class_t *class, dbl_context_t *context, size_t size) {
  dbl_object_t *object = dbl_new(size);
  *object = (dbl_object_t){.class = class, .context = context, .made_by = dbl_running_call()};
  LIST_INSERT_HEAD(&objects, object, link);
  dbl_needed(tsearch(object, &handles, by_address));
  return object;
}

int dbl_object_check(const dbl_class_t *class, const void *handle) {
  if (tfind(handle, &handles, by_address) && ((const dbl_object_t *)handle)->class == class)
    return DBL_OK;
  return dbl_violation(DBL_INVALID_HANDLE, "%p is not a live %s", handle, class->name);
}

int dbl_object_destroy(const dbl_class_t *class, void *handle) {
  DBL_TRY(dbl_object_check(class, handle));
  dbl_object_t *object = handle;
  LIST_REMOVE(object, link);
  tdelete(object, &handles, by_address);
  class->destroy(object);
  return DBL_OK;
}

DBL_EXPORT uint64_t gpu_double_objects(const char *kind) {
  uint64_t count = 0;
  pthread_mutex_lock(&dbl_lock);
  for (const dbl_object_t *object = LIST_FIRST(&objects); object; object = LIST_NEXT(object, link))
    count += strstr(object->class->name, kind) != NULL;
  pthread_mutex_unlock(&dbl_lock);
  return count;
}

void dbl_wait_for_progress(void) {
  if (dbl_waiters++ == 0)
    pthread_cond_broadcast(&dbl_progress);
  pthread_cond_wait(&dbl_progress, &dbl_lock);
  dbl_waiters--;
}

int dbl_context_wait(dbl_context_t *context) {
  while (context->pending > 0 && dbl_state() == DBL_OK)
    dbl_wait_for_progress();
  DBL_TRY(dbl_state());
  return dbl_lost[context->device];
}

void dbl_context_open(dbl_context_t *context, int device) {
  *context = (dbl_context_t){.device = device, .open = true};
  open_contexts++;
}

/* With a NULL context, for all whose devices still work. */
static int list_leaks(const dbl_context_t *context) {
  int leaks = 0;
  for (const dbl_object_t *object = LIST_FIRST(&objects); object; object = LIST_NEXT(object, link))
    if (context ? object->context == context : !dbl_lost[object->context->device]) {
      fprintf(stderr, "driver double: leaked: a %s from %s, on device %d\n", object->class->name,
              object->made_by, object->context->device);
      leaks++;
    }
  return leaks;
}

void dbl_context_close(dbl_context_t *context) {
  int leaks = dbl_context_wait(context) == DBL_OK ? list_leaks(context) : 0;
  if (leaks > 0)
    dbl_violation(DBL_OK, "%d objects were not released before their context", leaks);
  context->open = false;
  /* Newest first: an object may own newer ones, and those are gone by its turn. */
  for (dbl_object_t *object = LIST_FIRST(&objects), *next; object; object = next) {
    next = LIST_NEXT(object, link);
    if (object->context == context)
      dbl_object_destroy(object->class, object);
  }
  open_contexts--;
}

void dbl_report_open_contexts(void) {
  int leaks = list_leaks(NULL);
  if (open_contexts > 0 || leaks > 0)
    dbl_violation(DBL_OK, "%d objects are left, and %d contexts are still open", leaks,
                  open_contexts);
}
