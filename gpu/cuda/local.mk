libchplgpu_la_SOURCES += \
  gpu/cuda/backend.c \
  gpu/cuda/context.h \
  gpu/cuda/device.c \
  gpu/cuda/driver.c \
  gpu/cuda/driver.h \
  gpu/cuda/errors.c \
  gpu/cuda/memory.c \
  gpu/cuda/module.c \
  gpu/cuda/operations.h \
  gpu/cuda/rank.c \
  gpu/cuda/stream.c
