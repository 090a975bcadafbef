# The tests of transports. Only `transport` runs without MPI.

KERNEL_FILES += tests/mpi/kernels.gpu.c
TRANSPORT_TEST_SUPPORT = tests/mpi/support.c tests/mpi/support.h

check_PROGRAMS += tests/mpi/transport
TESTS += tests/mpi/transport
BUNDLE_TESTS += tests/mpi/transport
tests_mpi_transport_SOURCES = tests/mpi/transport.c $(TRANSPORT_TEST_SUPPORT)
tests_mpi_transport_LDADD = tests/mpi/kernels.gpu.o libchplgpu.la

dist_check_SCRIPTS += tests/mpi/run
EXTRA_DIST += tests/mpi/launch.sh

if HAVE_MPI
check_PROGRAMS += tests/mpi/jobs tests/mpi/transfers tests/mpi/transfers-on-double
TESTS += tests/mpi/run
BUNDLE_TESTS += tests/mpi/run
AM_TESTS_ENVIRONMENT += export MPIRUN='$(MPIRUN)';
BUNDLE_FILES += tests/mpi/jobs tests/mpi/launch.sh tests/mpi/transfers

MPI_TEST_SUPPORT = tests/mpi/ring.c tests/mpi/ring.h $(TRANSPORT_TEST_SUPPORT)
tests_mpi_jobs_SOURCES = tests/mpi/jobs.c $(MPI_TEST_SUPPORT)
tests_mpi_jobs_LDADD = tests/mpi/kernels.gpu.o libchplgpu-mpi.la libchplgpu.la $(MPI_LIBS) -ldl
tests_mpi_transfers_SOURCES = tests/mpi/shapes.c tests/mpi/transfers.c $(MPI_TEST_SUPPORT)
tests_mpi_transfers_LDADD = tests/mpi/kernels.gpu.o libchplgpu-mpi.la libchplgpu.la $(MPI_LIBS)
tests_mpi_transfers_on_double_SOURCES = tests/mpi/aware_double.c $(tests_mpi_transfers_SOURCES)
tests_mpi_transfers_on_double_LDADD = $(tests_mpi_transfers_LDADD)
endif
