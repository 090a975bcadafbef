# Memory.

libchplgpu_la_SOURCES += \
  runtime/memory/address_map.c \
  runtime/memory/address_map.h \
  runtime/memory/allocate.c \
  runtime/memory/allocate.h \
  runtime/memory/arenas.c \
  runtime/memory/arenas.h \
  runtime/memory/bins.h \
  runtime/memory/block.c \
  runtime/memory/block.h \
  runtime/memory/cache.c \
  runtime/memory/cache.h \
  runtime/memory/defrag.c \
  runtime/memory/heap.c \
  runtime/memory/heap.h \
  runtime/memory/packing.c \
  runtime/memory/packing.h \
  runtime/memory/pending.c \
  runtime/memory/pending.h \
  runtime/memory/pinned_pages.c \
  runtime/memory/pinned_pages.h \
  runtime/memory/pool.c \
  runtime/memory/pool.h \
  runtime/memory/queries.c \
  runtime/memory/region.c \
  runtime/memory/region.h \
  runtime/memory/registration.c \
  runtime/memory/registration.h \
  runtime/memory/seqlock.h \
  runtime/memory/slab.c \
  runtime/memory/slab.h \
  runtime/memory/stock.c \
  runtime/memory/stock.h \
  runtime/memory/usage.c \
  runtime/memory/usage.h \
  runtime/memory/views.h
