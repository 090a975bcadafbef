# LLVM IR images. The suite holds each file twice: as it is, and as chpl-gpu-cc compiled it.

tests_conformance_conformance_SOURCES += \
  %D%/cuda.h \
  %D%/ir.c \
  %D%/ir.h \
  %D%/test_compiling.c \
  %D%/test_neutral.c \
  %D%/test_nvvm.c

IR_TEST_OBJECTS = %D%/cuda.ready.o %D%/neutral.ready.o %D%/nvvm.ready.o
tests_conformance_conformance_LDADD += $(IR_TEST_OBJECTS)
tests_conformance_conformance_DEPENDENCIES += $(IR_TEST_OBJECTS) $(JIT_PROGRAM_FILE)
EXTRA_DIST += %D%/cuda.cu %D%/neutral.ll %D%/nvvm.ll
CLEANFILES += $(IR_TEST_OBJECTS) %D%/cuda.bc

%D%/ir.$(OBJEXT): %D%/cuda.bc %D%/neutral.ll %D%/nvvm.ll

%D%/cuda.bc: %D%/cuda.cu %D%/cuda.h
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CLANG) -x cuda --cuda-device-only --cuda-gpu-arch=sm_70 --cuda-feature=+ptx70 \
	  -nocudainc -nocudalib -Wno-unknown-cuda-version -I$(top_srcdir) -O2 -emit-llvm -c -o $@ $<

compile_test_ir = $(MKDIR_P) $(@D) && $(KERNEL_COMPILER) --handle ready_$*_image -o $@ $<
%D%/%.ready.o: %D%/%.ll $(KERNEL_COMPILER_FILE)
	$(AM_V_GEN)$(compile_test_ir)
%D%/%.ready.o: %D%/%.bc $(KERNEL_COMPILER_FILE)
	$(AM_V_GEN)$(compile_test_ir)
