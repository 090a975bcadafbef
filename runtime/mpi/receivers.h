/* Threads that receive the pieces of long transfers. Where MPI's own copy is the slowest stage, as
 * through shared memory or TCP, the one who receives does it, so several get more done. */
#ifndef CHG_MPI_RECEIVERS_H
#define CHG_MPI_RECEIVERS_H

#include <stdatomic.h>

#include "runtime/mpi/protocol.h"

typedef struct receipt {
  struct receipt *next;
  MPI_Message message; /* matched, and of `bytes` */
  void *buffer;
  int bytes;
  atomic_bool is_pending;
} receipt_t;

/* Before any transfer. They start when they are first needed. */
void chg_mpi_receivers_allow(void);
/* False if there is no such thread: they were stopped, or the process has no core to spare. */
bool chg_mpi_receivers_take(receipt_t *receipt);
void chg_mpi_receivers_stop(void);

#endif
