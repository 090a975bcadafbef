# The suite's tests of checked mode.

tests_conformance_conformance_SOURCES += %D%/checked.h %D%/test_faults.c %D%/test_misuse.c \
  %D%/test_innocence.c
CONFORMANCE_KERNELS += %D%/pokes.gpu.o
