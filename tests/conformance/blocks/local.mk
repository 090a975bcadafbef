# The suite's tests of block reductions.

tests_conformance_conformance_SOURCES += %D%/test_block_reductions.c
CONFORMANCE_KERNELS += %D%/reductions.gpu.o
