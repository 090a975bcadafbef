/* Reaches libchplgpu-mpi, the runtime and MPI. It prints 1, since MPI has not been started. */
#include <stdio.h>

#include <chpl-gpu-mpi.h>

int main(void) {
  chpl_gpu_push_error_handler(NULL, NULL);
  printf("%d\n", chpl_gpu_mpi_init(MPI_COMM_WORLD) == CHPL_GPU_ERR_INVALID);
  chpl_gpu_pop_error_handler();
  return 0;
}
