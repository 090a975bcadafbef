# Reductions, scans and sorts.

libchplgpu_la_SOURCES += \
  runtime/algorithms/algorithms.h \
  runtime/algorithms/call.c \
  runtime/algorithms/chunk.h \
  runtime/algorithms/device.h \
  runtime/algorithms/element.h \
  runtime/algorithms/fold.h \
  runtime/algorithms/radix.h \
  runtime/algorithms/reduce.c \
  runtime/algorithms/scan.c \
  runtime/algorithms/sort.c \
  runtime/algorithms/types.c \
  runtime/chapel/algorithms.c

ALGORITHM_KERNELS = \
  runtime/algorithms/fold_chunks.gpu.lo \
  runtime/algorithms/gather.gpu.lo \
  runtime/algorithms/reduce.gpu.lo \
  runtime/algorithms/scan.gpu.lo \
  runtime/algorithms/sort.gpu.lo \
  runtime/algorithms/sort_chunks.gpu.lo \
  runtime/algorithms/sort_few.gpu.lo
KERNEL_FILES += $(ALGORITHM_KERNELS:.lo=.c)
libchplgpu_la_LIBADD += $(ALGORITHM_KERNELS)

# Arrays of any type are read as bits.
runtime/algorithms/%.gpu.lo: private KERNEL_FLAGS = -fno-strict-aliasing \
  $(if $(filter %_chunks.gpu.lo,$@),--arch cpu)
