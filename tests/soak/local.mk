# The soak. docs/testing.md says how to run it for longer.

check_PROGRAMS += %D%/soak
dist_check_SCRIPTS += %D%/sees-leaks
BUNDLE_TESTS += %D%/soak
KERNEL_FILES += %D%/guest.gpu.c %D%/soak.gpu.c
%C%_soak_SOURCES = %D%/arrays.c %D%/data.c %D%/gauges.c %D%/launches.c %D%/leak.c %D%/main.c \
  %D%/mistakes.c %D%/soak.h %D%/tasks.c
%C%_soak_LDADD = %D%/guest.gpu.o %D%/soak.gpu.o libchplgpu.la -ldl
%C%_soak_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=chpl_gpu_register_image
%D%/%.gpu.o: private TEST_AMD_TARGETS =

TESTS += %D%/soak %D%/sees-leaks $(SOAKS_ON_DOUBLES)
CLEANFILES += $(SOAKS_ON_DOUBLES)

# Only a driver double can count the driver's objects.
SOAKS_ON_DOUBLES =
if HAVE_CMOCKA
if BUILD_SHARED
if HAVE_CUDA
SOAKS_ON_DOUBLES += %D%/on-cuda %D%/sees-leaks-on-cuda
endif
if HAVE_ROCM
SOAKS_ON_DOUBLES += %D%/on-hip
endif
endif
endif
%D%/on-cuda: %D%/soak$(EXEEXT) tests/doubles/cuda/libcuda.la
	$(AM_V_GEN)$(call cuda_double_script,CHPL_GPU=nvidia GPU_DOUBLE_LEAK_CHECK=1 \
	  CHPL_GPU_MEM_STRATEGY=unified_memory CHPL_GPU_UNIFIED_BACKING=managed)
%D%/sees-leaks-on-cuda: %D%/sees-leaks tests/doubles/cuda/libcuda.la
	$(AM_V_GEN)$(call cuda_double_script,CHPL_GPU=nvidia GAUGE=graphs)
%D%/on-hip: %D%/soak$(EXEEXT) tests/doubles/hip/6/libamdhip64.la
	$(AM_V_GEN)$(call hip_double_script,6,CHPL_GPU=amd GPU_DOUBLE_LEAK_CHECK=1 GPU_DOUBLE_DEVICES=2 \
	  GPU_DOUBLE_PEERS=0 GPU_DOUBLE_REGISTERS_IN_PLACE=0)
