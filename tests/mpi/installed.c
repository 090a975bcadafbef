/* Built against an installed tree by pkg-config alone. It reaches both libraries and MPI's. */
#include <chpl-gpu-mpi.h>

int main(void) {
  chpl_gpu_push_error_handler(NULL, NULL);
  return chpl_gpu_mpi_init(MPI_COMM_WORLD) != CHPL_GPU_ERR_INVALID; /* MPI has not been started */
}
