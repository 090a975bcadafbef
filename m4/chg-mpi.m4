dnl MPI, for libchplgpu-mpi.
AC_DEFUN([CHG_MPI], [])
