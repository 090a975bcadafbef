#include "tests/mpi/ring.h"

MPI_Comm ring;
int rank, ranks, next, previous;

void start_mpi(int thread_level) {
  int provided;
  MPI_Init_thread(NULL, NULL, thread_level, &provided);
  join_ring(MPI_COMM_WORLD);
}

void join_ring(MPI_Comm comm) {
  ring = comm;
  MPI_Comm_rank(ring, &rank);
  MPI_Comm_size(ring, &ranks);
  next = (rank + 1) % ranks;
  previous = (rank + ranks - 1) % ranks;
}

void meet(void) {
  MPI_Barrier(ring);
}

void *next_ranks(void *mine) {
  void *theirs;
  MPI_Sendrecv((void *)&mine, sizeof mine, MPI_BYTE, previous, 0, (void *)&theirs, sizeof theirs,
               MPI_BYTE, next, 0, ring, MPI_STATUS_IGNORE);
  return theirs;
}
