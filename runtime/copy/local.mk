# Copies.

libchplgpu_la_SOURCES += \
  runtime/copy/copy.c \
  runtime/copy/copy.h \
  runtime/copy/crew.c \
  runtime/copy/crew.h \
  runtime/copy/fill.c \
  runtime/copy/pipeline.c \
  runtime/copy/pipeline.h \
  runtime/copy/prefetch.c \
  runtime/copy/route.c \
  runtime/copy/route.h \
  runtime/copy/shape.h \
  runtime/copy/staging.c \
  runtime/copy/staging.h \
  runtime/copy/streaming.c \
  runtime/copy/streaming.h \
  runtime/copy/strided.c \
  runtime/copy/strided.h \
  runtime/copy/views.c

KERNEL_FILES += runtime/copy/strided.gpu.c
libchplgpu_la_LIBADD += runtime/copy/strided.gpu.lo
