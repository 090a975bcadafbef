# LLVM IR images: compiling them at run time, and the cache.

libchplgpu_la_SOURCES += \
  runtime/module/jit/blake2.c \
  runtime/module/jit/blake2.h \
  runtime/module/jit/cache.c \
  runtime/module/jit/cache.h \
  runtime/module/jit/compilation.c \
  runtime/module/jit/compilation.h \
  runtime/module/jit/process.c \
  runtime/module/jit/process.h \
  runtime/module/jit/request.c \
  runtime/module/jit/request.h

# The compiler's identity, which goes into every key of the cache. It is fixed here, so that a warm
# cache can be used without the compiler.
JIT_COMPILER_FILES = $(sort $(wildcard $(addprefix $(top_srcdir)/,compiler/jit/*.[ch] \
  compiler/lower/*.[chS] compiler/lower/*/*.[ch] \
  compiler/device/*.[ch] compiler/device/include/*.h gpu/kernel_abi.h \
  include/chpl-gpu-device.h runtime/formats/container*.[ch] runtime/formats/linking.h)))
JIT_VENDOR_FILES = $(sort $(wildcard $(LIBDEVICE) $(addsuffix /*.bc,$(ROCM_BITCODE))))

BUILT_SOURCES += runtime/module/jit/built.h
CLEANFILES += runtime/module/jit/built.h
runtime/module/jit/request.lo runtime/module/jit/process.lo: runtime/module/jit/built.h
runtime/module/jit/built.h: $(JIT_COMPILER_FILES) $(JIT_VENDOR_FILES) Makefile
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)identity=$$({ echo '$(host)'; '$(LLVM_CONFIG)' --version; \
	    cat $(JIT_COMPILER_FILES) $(JIT_VENDOR_FILES); } | sha256sum) && \
	  printf '#define %s "%s"\n' CHG_JIT_IDENTITY "$${identity%% *}" \
	    CHG_JIT_FOLDER '$(pkglibexecdir)' CHG_LIBDIR_TO_JIT_FOLDER \
	    "$$(realpath -ms --relative-to='$(libdir)' '$(pkglibexecdir)')" >$@

# Tests keep out of the user's own cache.
AM_TESTS_ENVIRONMENT += export CHPL_GPU_CACHE_DIR='$(abs_top_builddir)/ir-cache';
.PHONY: clean-ir-cache
clean-local: clean-ir-cache
clean-ir-cache:
	rm -rf ir-cache

if BUILD_KERNEL_COMPILER
include compiler/jit/local.mk
JIT_PROGRAM_FILE = chpl-gpu-jit$(EXEEXT)
endif
