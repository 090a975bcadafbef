# Memory.

libchplgpu_la_SOURCES += \
  runtime/memory/allocate.c \
  runtime/memory/allocate.h \
  runtime/memory/block.c \
  runtime/memory/block.h \
  runtime/memory/pinned_pages.c \
  runtime/memory/pinned_pages.h \
  runtime/memory/queries.c \
  runtime/memory/region.c \
  runtime/memory/region.h \
  runtime/memory/registration.c \
  runtime/memory/registration.h \
  runtime/memory/views.h
