/* Stands in for Chapel's runtime headers: only what the glue uses, in the shapes it has there. */
#ifndef STAND_IN_CHPLRT_H
#define STAND_IN_CHPLRT_H

#include <stdint.h>

typedef int32_t c_sublocid_t;
typedef int32_t c_nodeid_t;
typedef int16_t chpl_mem_descInt_t;

typedef struct {
  struct {
    void **streams;
  } gpu_data;
} chpl_task_infoRuntime_t;

typedef struct {
  void *obj;
} chpl_privateObject_t;

extern c_nodeid_t chpl_nodeID;
extern chpl_privateObject_t *chpl_privateObjects;

chpl_task_infoRuntime_t *chpl_task_getInfoRuntime(void);
c_sublocid_t chpl_task_getRequestedSubloc(void);
void chpl_task_yield(void);
const char *chpl_lookupFilename(int32_t index);
void chpl_error_explicit(const char *message, int32_t line, const char *file);

#endif
