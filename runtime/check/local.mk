# Checked mode.

libchplgpu_la_SOURCES += \
  runtime/check/allocations.c \
  runtime/check/arguments.c \
  runtime/check/arguments.h \
  runtime/check/check.h \
  runtime/check/faults.c \
  runtime/check/faults.h \
  runtime/check/handler.c \
  runtime/check/handler.h \
  runtime/check/host_words.c \
  runtime/check/host_words.h \
  runtime/check/launches.c \
  runtime/check/plots.c \
  runtime/check/plots.h \
  runtime/check/text.c \
  runtime/check/text.h \
  runtime/check/trails.c \
  runtime/check/trails.h \
  runtime/check/zones.h

KERNEL_FILES += runtime/check/zones.gpu.c
libchplgpu_la_LIBADD += runtime/check/zones.gpu.lo
