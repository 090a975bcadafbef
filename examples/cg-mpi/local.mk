# The distributed solver; tests/mpi/run runs it.

if HAVE_MPI
noinst_PROGRAMS += examples/cg-mpi/cg-mpi
examples_cg_mpi_cg_mpi_SOURCES = examples/cg-mpi/main.c examples/cg-mpi/slab.c \
  examples/cg-mpi/slab.h $(CG_SOLVER)
examples_cg_mpi_cg_mpi_LDADD = examples/cg/kernels.gpu.o libchplgpu-mpi.la \
  libchplgpu.la $(MPI_LIBS) -lm
endif
