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

/* Call this before any transfer. The threads start when they are first needed. */
void chg_mpi_receivers_allow(void);
/* Hands a piece to a receiver thread. Gives false if they are not allowed, or have no spare core.
 */
bool chg_mpi_receivers_take(receipt_t *receipt);
void chg_mpi_receivers_stop(void);

#endif
