dnl MLIR's tools, for the tests of libchplgpu-mlir.
AC_DEFUN([CHG_MLIR], [])
