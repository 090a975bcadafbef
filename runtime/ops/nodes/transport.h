/* Handing a comm call to the transport. */
#ifndef CHG_TRANSPORT_H
#define CHG_TRANSPORT_H

#include "runtime/ops/copy/copy.h"

typedef struct {
  bool is_put;
  c_nodeid_t node;
  c_sublocid_t dst_subloc, src_subloc;
  void *dst, *src;
  strides_t strides;
  int32_t comm_id;
} comm_call_t;

/* For a node other than this one. Checks this side, waits for the task's work, and counts. */
status_t chg_transfer(task_t *task, const comm_call_t *call);

#endif
