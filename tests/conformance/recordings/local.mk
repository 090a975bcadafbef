# The suite's tests of recordings and reduced arguments.

tests_conformance_conformance_SOURCES += %D%/test_recordings.c %D%/test_reduced_arguments.c
CONFORMANCE_KERNELS += %D%/recorded.gpu.o
