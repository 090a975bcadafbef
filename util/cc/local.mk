# chpl-gpu-cc: the driver, the lowering, the device shim and the headers that kernels include.

bin_PROGRAMS += chpl-gpu-cc
chpl_gpu_cc_SOURCES = util/cc/cc.h util/cc/files.c util/cc/front_end.c util/cc/main.c \
  util/cc/options.c
chpl_gpu_cc_LDADD = libchg_lower.la libchg_image.la $(LLVM_LIBS)

noinst_LTLIBRARIES += libchg_lower.la
libchg_lower_la_SOURCES = \
  util/lower/amd.c \
  util/lower/amd.h \
  util/lower/amd_atomics.c \
  util/lower/amd_kernels.c \
  util/lower/amd_maths.c \
  util/lower/amd_memory.c \
  util/lower/amd_repairs.c \
  util/lower/amd_targets.c \
  util/lower/bitcode.S \
  util/lower/checks.c \
  util/lower/children.c \
  util/lower/cpu.c \
  util/lower/cpu.h \
  util/lower/cpu_entries.c \
  util/lower/cpu_guards.c \
  util/lower/embed.c \
  util/lower/entries.c \
  util/lower/input.c \
  util/lower/ir.c \
  util/lower/ir.h \
  util/lower/lower.c \
  util/lower/lower.h \
  util/lower/machine.c \
  util/lower/maths.c \
  util/lower/module.h \
  util/lower/neutral.c \
  util/lower/nvidia.c \
  util/lower/nvidia.h \
  util/lower/nvidia_atomics.c \
  util/lower/nvidia_repairs.c \
  util/lower/nvvm.c \
  util/lower/nvvm_assembly.c \
  util/lower/nvvm_calls.c \
  util/lower/returns.c \
  util/lower/shared.c \
  util/lower/shims.c \
  util/lower/support.c \
  util/lower/support.h \
  util/lower/symbols.c
libchg_lower_la_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CFLAGS)

# Kernels see these instead of the host's C library. The tool looks for the folder beside itself.
KERNEL_LIBC = gpu/shim/include/assert.h gpu/shim/include/inttypes.h \
  gpu/shim/include/math.h gpu/shim/include/stdint.h gpu/shim/include/stdio.h \
  gpu/shim/include/stdlib.h gpu/shim/include/string.h
include_HEADERS += include/chpl-gpu-device.h
kernelincludedir = $(pkgdatadir)/kernel-include
nodist_kernelinclude_DATA = $(addprefix kernel-include/,$(notdir $(KERNEL_LIBC)) \
  chpl-gpu.h chpl-gpu-config.h chpl-gpu-device.h)

$(chpl_gpu_cc_OBJECTS): | $(nodist_kernelinclude_DATA)
kernel-include/%.h: gpu/shim/include/%.h
	$(AM_V_at)$(MKDIR_P) $(@D) && cp -f $< $@
kernel-include/%.h: include/%.h
	$(AM_V_at)$(MKDIR_P) $(@D) && cp -f $< $@

# The shim is compiled as util/cc/front_end.c compiles kernels, and util/lower/bitcode.S embeds it.
SHIM_FILES = gpu/shim/amd.c gpu/shim/arithmetic.c gpu/shim/atomics.c gpu/shim/blocks.c \
  gpu/shim/cpu.c gpu/shim/libc.c gpu/shim/messages.c gpu/shim/nvidia.c gpu/shim/nvvm_launch.c \
  gpu/shim/nvvm_maths.c gpu/shim/nvvm_threads.c gpu/shim/threads.c
SHIM_BITCODE = $(SHIM_FILES:.c=.bc)
SHIM_TARGET = --target=nvptx64 -Wno-unknown-cuda-version
gpu/shim/amd.bc: SHIM_TARGET = --target=amdgcn-amd-amdhsa -mcpu=gfx900 -fvisibility=default \
  -Xclang -mcode-object-version=none
SHIM_INCLUDES = gpu/shim/gpu.h gpu/shim/nvvm.h gpu/shim/shim.h

gpu/shim/%.bc: gpu/shim/%.c $(SHIM_INCLUDES) gpu/kernel_abi.h include/chpl-gpu-device.h \
  $(KERNEL_LIBC)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CLANG) $(SHIM_TARGET) -std=c11 -O2 -Xclang -disable-llvm-passes -fPIC \
	  -fconvergent-functions -fno-math-errno -ffreestanding -nostdlibinc -nogpulib \
	  -isystem $(top_srcdir)/gpu/shim/include -I$(top_srcdir) -I$(top_srcdir)/include \
	  $(WARNING_CFLAGS) -emit-llvm -c -o $@ $<

$(addprefix util/lower/,libchg_lower_la-bitcode.lo): $(SHIM_BITCODE)

EXTRA_DIST += $(KERNEL_LIBC) $(SHIM_FILES) $(SHIM_INCLUDES)
CLEANFILES += $(nodist_kernelinclude_DATA) $(SHIM_BITCODE)
