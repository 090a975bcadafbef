AMD_BACKEND_C = gpu/amd/backend.c gpu/amd/device.c gpu/amd/driver.c gpu/amd/errors.c \
  gpu/amd/event.c gpu/amd/graph.c gpu/amd/memory.c gpu/amd/module.c gpu/amd/rank.c \
  gpu/amd/stream.c gpu/amd/topology.c
libchplgpu_la_SOURCES += $(AMD_BACKEND_C) gpu/amd/device.h gpu/amd/driver.h gpu/amd/operations.h
