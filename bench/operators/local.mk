# Benchmarks of the algorithms that take an operator, and of histograms: one program, with each peer.

KERNEL_FILES += %D%/functions.gpu.c
CUDA_FILES += %D%/cub.cu
%D%/functions.gpu.o: private KERNEL_FLAGS = --arch ir
BENCH_OPERATORS = %D%/checks.h %D%/functions.h %D%/operators.c %D%/peer.h $(BENCH_HARNESS)

if HAVE_NVCC
EXTRA_PROGRAMS += %D%/operators-nvidia
BUNDLE_BENCHMARKS += %D%/operators-nvidia
%C%_operators_nvidia_SOURCES = $(BENCH_OPERATORS)
%C%_operators_nvidia_LDADD = %D%/cub.cu.o %D%/functions.gpu.o libchplgpu.la $(CUDART_LIBS) -lstdc++
%D%/cub.cu.o: CUDA_FLAGS = -std=c++17
endif

if HAVE_OPENMP
EXTRA_PROGRAMS += %D%/operators-cpu
BUNDLE_BENCHMARKS += %D%/operators-cpu
%C%_operators_cpu_SOURCES = %D%/openmp.c $(BENCH_OPERATORS)
%C%_operators_cpu_LDADD = %D%/functions.gpu.o libchplgpu.la
%C%_operators_cpu_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
# After CFLAGS, so that the peer is optimised however the rest is built.
%D%/openmp.$(OBJEXT): private override CFLAGS += $(OPENMP_CFLAGS) -O3
endif
