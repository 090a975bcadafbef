# The profile and the trace.

check_PROGRAMS += %D%/program %D%/table
dist_check_SCRIPTS += %D%/run
EXTRA_DIST += %D%/test_profile.py %D%/trace_format.py
TESTS += %D%/run %D%/table
BUNDLE_TESTS += %D%/run
BUNDLE_FILES += %D%/program %D%/test_profile.py %D%/trace_format.py

KERNEL_FILES += %D%/timed.gpu.c
%C%_program_LDADD = %D%/timed.gpu.o libchplgpu.la
%C%_table_LDADD = $(RUNTIME_INTERNALS) $(CMOCKA_LIBS)
%C%_table_DEPENDENCIES = libchplgpu.la

if BUILD_SHARED
PROFILE_ON_DOUBLES =
if HAVE_CUDA
PROFILE_ON_DOUBLES += %D%/on-cuda
%D%/on-cuda: %D%/run tests/doubles/cuda/libcuda.la
	$(AM_V_GEN)$(call cuda_double_script,CHPL_GPU=nvidia)
endif
if HAVE_ROCM
PROFILE_ON_DOUBLES += %D%/on-hip
%D%/on-hip: %D%/run tests/doubles/hip/6/libamdhip64.la
	$(AM_V_GEN)$(call hip_double_script,6,CHPL_GPU=amd)
endif
TESTS += $(PROFILE_ON_DOUBLES)
CLEANFILES += $(PROFILE_ON_DOUBLES)
endif
