# chpl-gpu-cc, as its users meet it.

KERNEL_COMPILER_TESTS = %D%/amd.sh %D%/atomics.sh %D%/encodings.sh %D%/stacks.sh \
  %D%/amd-comgr.sh %D%/amd-layouts.sh %D%/asan.sh %D%/twins.sh \
  %D%/diagnostics.sh %D%/gdb.sh %D%/link.sh %D%/options.sh %D%/ptx.sh %D%/ready-made.sh %D%/vectorise.sh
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

check_PROGRAMS += %D%/arithmetic
%C%_arithmetic_SOURCES = %D%/arithmetic.c %D%/arithmetic_cases.h %D%/arithmetic_rows.c \
  %D%/arithmetic_rows.h
%C%_arithmetic_CFLAGS = $(AM_CFLAGS) -ffp-contract=off
%C%_arithmetic_LDADD = %D%/arithmetic.gpu.o %D%/arithmetic_nvvm.gpu.o libchplgpu.la $(CMOCKA_LIBS) -lm
ARITHMETIC_KERNELS = %D%/arithmetic.gpu.c %D%/arithmetic_nvvm.gpu.c
KERNEL_FILES += $(ARITHMETIC_KERNELS)
CLEANFILES += $(ARITHMETIC_KERNELS:.c=.bc)
# With these options, which chpl-gpu-cc lacks, clang writes the IR that other producers do.
$(ARITHMETIC_KERNELS:.c=.o): %.o: %.c %D%/arithmetic_cases.h %D%/arithmetic_rows.h \
  $(KERNEL_COMPILER_FILE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CLANG) --target=nvptx64 -Wno-unknown-cuda-version -nogpulib \
	  -O2 -Xclang -disable-llvm-passes -fPIC -ffreestanding -nostdlibinc -fno-math-errno \
	  -isystem $(top_srcdir)/compiler/device/include -I$(top_srcdir) -I$(top_srcdir)/include \
	  -DCHPL_GPU_DEVICE_CODE=1 $(WARNING_CFLAGS) -ffp-contract=off \
	  -Xclang -fbfloat16-excess-precision=none -Xclang -fexperimental-max-bitint-width=256 \
	  -emit-llvm -c -o $(@:.o=.bc) $<
	$(AM_V_at)$(KERNEL_COMPILER) $(addprefix --amd-targets=,$(TEST_AMD_TARGETS)) -o $@ $(@:.o=.bc)
dist_check_SCRIPTS += %D%/rounding.sh
TESTS += %D%/arithmetic %D%/rounding.sh
BUNDLE_TESTS += %D%/arithmetic

dist_check_SCRIPTS += %D%/split.sh
TESTS += %D%/split.sh

dist_check_SCRIPTS += %D%/crashes.sh %D%/nvidia-shapes.sh
EXTRA_DIST += %D%/crashes.c
TESTS += %D%/crashes.sh %D%/nvidia-shapes.sh

check_PROGRAMS += %D%/cpu-maths
%C%_cpu_maths_SOURCES = %D%/cpu_maths.c %D%/cpu_maths.h
%C%_cpu_maths_LDADD = %D%/cpu_maths.gpu.o libchplgpu.la $(CMOCKA_LIBS) -lm
KERNEL_FILES += %D%/cpu_maths.gpu.c
%D%/cpu_maths.gpu.o: KERNEL_FLAGS = --arch cpu --no-ir
%D%/cpu_maths.gpu.o: private fewer_cpu_targets =
TESTS += %D%/cpu-maths
BUNDLE_TESTS += %D%/cpu-maths

check_PROGRAMS += %D%/meaning
MEANING_IR = %D%/meaning_neutral.ll %D%/meaning_nvvm.ll
%C%_meaning_SOURCES = %D%/meaning.c
%C%_meaning_LDADD = %D%/meaning.gpu.o $(MEANING_IR:.ll=.o) libchplgpu.la $(CMOCKA_LIBS)
KERNEL_FILES += %D%/meaning.gpu.c
%D%/meaning.gpu.o: KERNEL_FLAGS = -Wno-pedantic
EXTRA_DIST += $(MEANING_IR)
CLEANFILES += $(MEANING_IR:.ll=.o)
%D%/meaning_%.o: %D%/meaning_%.ll $(KERNEL_COMPILER_FILE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(KERNEL_COMPILER) --arch cpu,nvidia,$(TEST_AMD_TARGETS) \
	  --handle $*_image -o $@ $<

check_PROGRAMS += %D%/whole-grid
%C%_whole_grid_SOURCES = %D%/whole_grid.c
%C%_whole_grid_LDADD = %D%/whole_grid_ptx.o libchplgpu.la $(CMOCKA_LIBS)
EXTRA_DIST += %D%/whole_grid_ptx.ll
CLEANFILES += %D%/whole_grid_ptx.o
%D%/whole_grid_ptx.o: %D%/whole_grid_ptx.ll $(KERNEL_COMPILER_FILE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(KERNEL_COMPILER) --arch nvidia -o $@ $<

TESTS += %D%/meaning %D%/whole-grid
BUNDLE_TESTS += %D%/meaning %D%/whole-grid
