# libchplgpu-mpi.
