# chpl-gpu-cc: the driver, the lowering, the device shim and the headers that kernels include.

bin_PROGRAMS += chpl-gpu-cc
chpl_gpu_cc_SOURCES = compiler/cc/cc.h compiler/cc/files.c compiler/cc/front_end.c compiler/cc/main.c \
  compiler/cc/options.c
chpl_gpu_cc_LDADD = libchg_lower.la libchg_image.la $(LLVM_LIBS)

noinst_LTLIBRARIES += libchg_lower.la
libchg_lower_la_SOURCES = \
  compiler/lower/ahead.c \
  compiler/lower/allocas.c \
  compiler/lower/amd.c \
  compiler/lower/amd.h \
  compiler/lower/amd_atomics.c \
  compiler/lower/amd_kernels.c \
  compiler/lower/amd_maths.c \
  compiler/lower/amd_memory.c \
  compiler/lower/amd_repairs.c \
  compiler/lower/amd_stacks.c \
  compiler/lower/amd_targets.c \
  compiler/lower/arithmetic.c \
  compiler/lower/arithmetic.h \
  compiler/lower/atomics.c \
  compiler/lower/atomics.h \
  compiler/lower/bitcode.S \
  compiler/lower/bounds.c \
  compiler/lower/atomic_targets.c compiler/lower/by_value.c \
  compiler/lower/bytes.c \
  compiler/lower/calls.c \
  compiler/lower/checks.c \
  compiler/lower/children.c \
  compiler/lower/conversions.c \
  compiler/lower/cpu.c \
  compiler/lower/cpu.h \
  compiler/lower/cpu_entries.c \
  compiler/lower/cpu_guards.c \
  compiler/lower/cpu_maths.c \
  compiler/lower/cpu_short.c \
  compiler/lower/elf_dynamic.c \
  compiler/lower/elf_linker.c \
  compiler/lower/elf_linker.h \
  compiler/lower/elf_machines.c \
  compiler/lower/elf_relocations.c \
  compiler/lower/embed.c \
  compiler/lower/encodings.c \
  compiler/lower/entries.c \
  compiler/lower/gpu_entries.c \
  compiler/lower/heap.c \
  compiler/lower/imports.c \
  compiler/lower/input.c \
  compiler/lower/interface.c \
  compiler/lower/ir.c \
  compiler/lower/ir.h \
  compiler/lower/layouts.c \
  compiler/lower/lines.c \
  compiler/lower/link.c \
  compiler/lower/link.h \
  compiler/lower/linkage.c \
  compiler/lower/lower.c \
  compiler/lower/lower.h \
  compiler/lower/machine.c \
  compiler/lower/maths.c \
  compiler/lower/merge.c \
  compiler/lower/module.h \
  compiler/lower/names.c \
  compiler/lower/narrow.c \
  compiler/lower/neutral.c \
  compiler/lower/nvidia.c \
  compiler/lower/nvidia.h \
  compiler/lower/nvidia_atomics.c \
  compiler/lower/nvidia_maths.c \
  compiler/lower/nvidia_meetings.c \
  compiler/lower/nvidia_overlap.c \
  compiler/lower/nvidia_pointers.c \
  compiler/lower/nvidia_repairs.c \
  compiler/lower/nvidia_stacks.c \
  compiler/lower/nvidia_tuning.c \
  compiler/lower/nvvm.c \
  compiler/lower/nvvm.h \
  compiler/lower/nvvm_assembly.c \
  compiler/lower/nvvm_calls.c \
  compiler/lower/nvvm_intrinsics.c \
  compiler/lower/pointers.c \
  compiler/lower/ptx/comparisons.c \
  compiler/lower/ptx/integers.c \
  compiler/lower/ptx/movements.c \
  compiler/lower/ptx/operands.c \
  compiler/lower/ptx/ptx.h \
  compiler/lower/ptx/reals.c \
  compiler/lower/ptx/syntax.c \
  compiler/lower/ptx/syntax.h \
  compiler/lower/ptx/threads.c \
  compiler/lower/ptx/translate.c \
  compiler/lower/recursion.c \
  compiler/lower/shared.c \
  compiler/lower/shifts.c \
  compiler/lower/shims.c \
  compiler/lower/split/accesses.c \
  compiler/lower/split/affine.c \
  compiler/lower/split/block.c \
  compiler/lower/split/control.c \
  compiler/lower/split/copy.c \
  compiler/lower/split/costs.c \
  compiler/lower/split/effects.c \
  compiler/lower/split/flatten.c \
  compiler/lower/split/flow.c \
  compiler/lower/split/flow.h \
  compiler/lower/split/gang.h \
  compiler/lower/split/graph.c \
  compiler/lower/split/guards.c \
  compiler/lower/split/masks.c \
  compiler/lower/split/owned.c \
  compiler/lower/split/plan.c \
  compiler/lower/split/prefetch.c \
  compiler/lower/split/records.c \
  compiler/lower/split/regions.c \
  compiler/lower/split/rows.c \
  compiler/lower/split/slots.c \
  compiler/lower/split/split.c \
  compiler/lower/split/split.h \
  compiler/lower/split/steps.c \
  compiler/lower/split/values.c \
  compiler/lower/split/waits.c \
  compiler/lower/split/widen.c \
  compiler/lower/stacks.c \
  compiler/lower/support.c \
  compiler/lower/support.h \
  compiler/lower/symbols.c \
  compiler/lower/tables.c \
  compiler/lower/types.c
libchg_lower_la_LIBADD = -lm
libchg_lower_la_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CFLAGS)

# Kernels see these instead of the host's C library. The tool looks for the folder beside itself.
KERNEL_LIBC = compiler/device/include/assert.h compiler/device/include/inttypes.h \
  compiler/device/include/math.h compiler/device/include/stdint.h compiler/device/include/stdio.h \
  compiler/device/include/stdlib.h compiler/device/include/string.h
include_HEADERS += include/chpl-gpu-device.h
kernelincludedir = $(pkgdatadir)/kernel-include
nodist_kernelinclude_DATA = $(addprefix kernel-include/,$(notdir $(KERNEL_LIBC)) \
  chpl-gpu.h chpl-gpu-config.h chpl-gpu-device.h)

$(chpl_gpu_cc_OBJECTS): | $(nodist_kernelinclude_DATA)
kernel-include/%.h: compiler/device/include/%.h
	$(AM_V_at)$(MKDIR_P) $(@D) && cp -f $< $@
kernel-include/%.h: include/%.h
	$(AM_V_at)$(MKDIR_P) $(@D) && cp -f $< $@

# The shim is compiled as compiler/cc/front_end.c compiles kernels, and compiler/lower/bitcode.S embeds it.
SHIM_FILES = compiler/device/amd.c compiler/device/arithmetic.c compiler/device/atomics.c compiler/device/blocks.c \
  compiler/device/cpu.c compiler/device/libc.c compiler/device/messages.c compiler/device/nvidia.c compiler/device/nvvm_launch.c \
  compiler/device/nvvm_maths.c compiler/device/nvvm_threads.c compiler/device/threads.c \
  compiler/device/stack.c
SHIM_FILES += compiler/device/cpu_maths.c
SHIM_FILES += compiler/device/format.c compiler/device/heap.c
SHIM_FILES += compiler/device/nvvm_bessel.c compiler/device/nvvm_bits.c \
  compiler/device/nvvm_rounding.c compiler/device/nvvm_special.c
SHIM_BITCODE = $(SHIM_FILES:.c=.bc)
SHIM_TARGET = --target=nvptx64 -Wno-unknown-cuda-version
compiler/device/amd.bc: SHIM_TARGET = --target=amdgcn-amd-amdhsa -mcpu=gfx900 -fvisibility=default \
  -Xclang -mcode-object-version=none
SHIM_INCLUDES = compiler/device/arithmetic.h compiler/device/gpu.h compiler/device/nvvm.h compiler/device/shim.h
SHIM_INCLUDES += compiler/device/angles.h compiler/device/cpu_exp_log.h compiler/device/meeting.h \
  compiler/device/turns.h
SHIM_PASSES = -Xclang -disable-llvm-passes
# It is inlined after the kernels have been simplified, so it comes simplified too.
compiler/device/cpu_maths.bc: SHIM_PASSES = -fno-slp-vectorize -fno-convergent-functions
SHIM_INCLUDES += compiler/device/nvvm_pairs.h compiler/device/nvvm_video.h

compiler/device/%.bc: compiler/device/%.c $(SHIM_INCLUDES) gpu/kernel_abi.h include/chpl-gpu-device.h \
  $(KERNEL_LIBC)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CLANG) $(SHIM_TARGET) -std=c11 -O2 -fPIC \
	  -fconvergent-functions -fno-math-errno -ffreestanding -nostdlibinc -nogpulib $(SHIM_PASSES) \
	  -isystem $(top_srcdir)/compiler/device/include -I$(top_srcdir) -I$(top_srcdir)/include \
	  $(WARNING_CFLAGS) -emit-llvm -c -o $@ $<
compiler/device/format.bc: compiler/device/decimal.h
compiler/device/heap.bc: compiler/device/allocator.h gpu/heap_abi.h
EXTRA_DIST += compiler/device/allocator.h compiler/device/decimal.h

$(addprefix compiler/lower/,libchg_lower_la-bitcode.lo): $(SHIM_BITCODE)

EXTRA_DIST += $(KERNEL_LIBC) $(SHIM_FILES) $(SHIM_INCLUDES)
CLEANFILES += $(nodist_kernelinclude_DATA) $(SHIM_BITCODE)
