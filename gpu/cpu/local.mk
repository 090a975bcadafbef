CPU_BACKEND_C = gpu/cpu/backend.c gpu/cpu/context.c gpu/cpu/device.c gpu/cpu/event.c \
  gpu/cpu/executor.c gpu/cpu/memory.c gpu/cpu/module.c gpu/cpu/pool.c gpu/cpu/queue.c \
  gpu/cpu/stacks.c gpu/cpu/stream.c gpu/cpu/system_files.c gpu/cpu/team.c gpu/cpu/threads.c \
  gpu/cpu/work.c
libchplgpu_la_SOURCES += $(CPU_BACKEND_C) gpu/cpu/switch.S gpu/cpu/context.h gpu/cpu/device.h \
  gpu/cpu/device_limits.h gpu/cpu/executor.h gpu/cpu/memory.h gpu/cpu/module.h gpu/cpu/pool.h \
  gpu/cpu/queue.h gpu/cpu/sanitizers.h gpu/cpu/stacks.h gpu/cpu/stream.h gpu/cpu/system_files.h \
  gpu/cpu/team.h gpu/cpu/threads.h
