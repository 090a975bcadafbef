# The failure sweep. Under AddressSanitizer it also finds leaks of host memory.

check_PROGRAMS += %D%/sweep
KERNEL_FILES += %D%/workload.gpu.c
%C%_sweep_SOURCES = %D%/allocations.c %D%/main.c %D%/sweep.h %D%/workload.c
%C%_sweep_LDADD = %D%/workload.gpu.o $(RUNTIME_INTERNALS)
SWEEP_WRAPPED = malloc calloc realloc reallocarray aligned_alloc posix_memalign strdup tsearch \
  mmap pthread_create
%C%_sweep_LDFLAGS = $(AM_LDFLAGS) $(SWEEP_WRAPPED:%=-Wl,--wrap=%)

# A sweep is named DRIVER-WHAT[-NOTE], and SWEEP has its settings.
SWEEPS = %D%/cpu-allocations
%D%/cpu-allocations: SWEEP = CHPL_GPU=cpu CHPL_GPU_SYNC=off

if BUILD_SHARED
if HAVE_CUDA
SWEEPS += %D%/cuda-allocations %D%/cuda-calls %D%/cuda-calls-fatal
endif
endif
SWEEP_CUDA = CHPL_GPU=nvidia CUDA_VISIBLE_DEVICES=0 \
  LD_LIBRARY_PATH="$(abs_top_builddir)/tests/doubles/cuda/.libs"
%D%/cuda-allocations: SWEEP = $(SWEEP_CUDA) CHPL_GPU_MEM_STRATEGY=unified_memory
%D%/cuda-calls: SWEEP = $(SWEEP_CUDA) CHPL_GPU_SYNC=off
%D%/cuda-calls-fatal: SWEEP = $(SWEEP_CUDA) GPU_DOUBLE_FAIL_WITH=700

TESTS += $(SWEEPS)
CLEANFILES += $(SWEEPS)
$(SWEEPS): %D%/sweep$(EXEEXT)
	$(AM_V_GEN)printf '#!/bin/sh\n%s exec "%s" %s "$$@"\n' '$(SWEEP)' '$(abspath $<)' \
	  $(word 2,$(subst -, ,$(@F))) >$@ && chmod +x $@
