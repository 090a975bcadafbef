# chpl-gpu-cc, as its users meet it.

KERNEL_COMPILER_TESTS = %D%/asan.sh %D%/diagnostics.sh %D%/gdb.sh %D%/options.sh %D%/ptx.sh \
  %D%/ready-made.sh %D%/vectorise.sh
dist_check_SCRIPTS += $(KERNEL_COMPILER_TESTS)
EXTRA_DIST += %D%/common.sh %D%/driver.c

check_PROGRAMS += %D%/lowering
%C%_lowering_SOURCES = %D%/guard_cases.h %D%/lowering.c
%C%_lowering_LDADD = %D%/lowering.gpu.o libchplgpu.la $(CMOCKA_LIBS)
KERNEL_FILES += %D%/lowering.gpu.c

TESTS += $(KERNEL_COMPILER_TESTS) %D%/lowering
BUNDLE_TESTS += %D%/lowering
