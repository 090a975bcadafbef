# The suite's tests of docs/limits.md.

tests_conformance_conformance_SOURCES += %D%/test_images.c %D%/test_launches.c %D%/widest.h
CONFORMANCE_KERNELS += %D%/widest.gpu.o
