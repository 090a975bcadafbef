CUDA_BACKEND_C = gpu/cuda/backend.c gpu/cuda/device.c gpu/cuda/driver.c gpu/cuda/errors.c \
  gpu/cuda/graph.c gpu/cuda/memory.c gpu/cuda/module.c gpu/cuda/rank.c gpu/cuda/stream.c
if HAVE_NVTX
CUDA_BACKEND_C += gpu/cuda/ranges.c
endif
libchplgpu_la_SOURCES += $(CUDA_BACKEND_C) gpu/cuda/context.h gpu/cuda/driver.h \
  gpu/cuda/operations.h
