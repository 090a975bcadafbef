# chpl-gpu-cc, as its users meet it.

KERNEL_COMPILER_TESTS = %D%/amd.sh %D%/amd-comgr.sh %D%/amd-layouts.sh %D%/asan.sh \
  %D%/diagnostics.sh %D%/gdb.sh %D%/options.sh %D%/ptx.sh %D%/ready-made.sh %D%/vectorise.sh
dist_check_SCRIPTS += $(KERNEL_COMPILER_TESTS)
EXTRA_DIST += %D%/comgr.c %D%/common.sh %D%/driver.c

check_PROGRAMS += %D%/layouts
%C%_layouts_LDADD = libchg_image.la

check_PROGRAMS += %D%/lowering
%C%_lowering_SOURCES = %D%/guard_cases.h %D%/lowering.c
%C%_lowering_LDADD = %D%/lowering.gpu.o %D%/lowering_ir.o libchplgpu.la $(CMOCKA_LIBS)
KERNEL_FILES += %D%/lowering.gpu.c
EXTRA_DIST += %D%/lowering_ir.ll
CLEANFILES += %D%/lowering_ir.o
%D%/lowering_ir.o: %D%/lowering_ir.ll $(KERNEL_COMPILER_FILE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(KERNEL_COMPILER) -o $@ $<

TESTS += $(KERNEL_COMPILER_TESTS) %D%/lowering
BUNDLE_TESTS += %D%/lowering
