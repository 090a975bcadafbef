/* The ranks of a test form a ring, in which each reaches into the next. */
#ifndef MPI_TESTS_RING_H
#define MPI_TESTS_RING_H

#include <chpl-gpu-mpi.h>

#include "tests/mpi/support.h"

/* A size that takes several pieces, and one that takes more than are in flight at once. */
enum { LARGE = 300000, LARGER = (3 << 20) + 4 };

extern MPI_Comm ring;
extern int rank, ranks, next, previous;

void start_mpi(int thread_level);
void join_ring(MPI_Comm comm);
void meet(void);
/* Collective: what the next rank passed. */
void *next_ranks(void *mine);

#define PUT(dst, src, size) chpl_gpu_comm_put(next, HOST, dst, HOST, src, size, 0, HERE)
#define GET(dst, src, size) chpl_gpu_comm_get(HOST, dst, next, HOST, src, size, 0, HERE)

/* The tests of shapes.c. */
void any_size_arrives_between_any_kinds(void);
void any_shape_arrives(void);

#endif
