/* chpl-gpu between the ranks of an MPI program. docs/nodes.md is the manual for this file. */
#ifndef CHPL_GPU_MPI_H
#define CHPL_GPU_MPI_H

#include <mpi.h>

#include "chpl-gpu.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Collective. Makes each rank a node that the comm calls reach, and needs MPI_THREAD_MULTIPLE.
 * Called before chpl_gpu_init, it also shares out each machine's GPUs among its ranks. */
chpl_gpu_status_t chpl_gpu_mpi_init(MPI_Comm comm);
/* Collective, once this rank's own transfers have returned. It serves the other ranks until all
 * have called it. MPI_Finalize calls it if the program has not. */
chpl_gpu_status_t chpl_gpu_mpi_finalize(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
