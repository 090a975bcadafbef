# The common layer.

libchplgpu_la_SOURCES += \
  runtime/core/backends.c \
  runtime/core/backends.h \
  runtime/core/device.c \
  runtime/core/device.h \
  runtime/core/error.c \
  runtime/core/error.h \
  runtime/core/event.c \
  runtime/core/event.h \
  runtime/core/explicit_streams.c \
  runtime/core/handle.c \
  runtime/core/handle.h \
  runtime/core/hooks.c \
  runtime/core/hooks.h \
  runtime/core/lane.c \
  runtime/core/lane.h \
  runtime/core/names.c \
  runtime/core/names.h \
  runtime/core/peers.c \
  runtime/core/peers.h \
  runtime/core/runtime.c \
  runtime/core/runtime.h \
  runtime/core/setting_parsers.c \
  runtime/core/setting_parsers.h \
  runtime/core/settings.c \
  runtime/core/settings.h \
  runtime/core/site.c \
  runtime/core/site.h \
  runtime/core/stream.c \
  runtime/core/stream.h \
  runtime/core/support.c \
  runtime/core/support.h \
  runtime/core/task.c \
  runtime/core/task.h \
  runtime/core/task_order.c \
  runtime/core/timeline.c \
  runtime/core/wait.c \
  runtime/core/wait.h \
  runtime/launch/builtin.c \
  runtime/launch/builtin.h \
  runtime/launch/config.c \
  runtime/launch/config.h \
  runtime/launch/exchange.c \
  runtime/launch/geometry.c \
  runtime/launch/launch.c \
  runtime/launch/launch.h \
  runtime/launch/message.c \
  runtime/launch/message.h \
  runtime/launch/params.c \
  runtime/launch/ready_made.c \
  runtime/launch/reduced.c \
  runtime/launch/reports.c \
  runtime/launch/reports.h \
  runtime/launch/run.c \
  runtime/launch/words.h \
  runtime/record/recording.c \
  runtime/record/recording.h \
  runtime/record/replay.c \
  runtime/record/steps.c \
  runtime/chapel/copies.c \
  runtime/chapel/devices.c \
  runtime/chapel/diagnostics.c \
  runtime/chapel/launches.c \
  runtime/chapel/memory.c

KERNEL_FILES += runtime/launch/halt_flag.gpu.c
libchplgpu_la_LIBADD += runtime/launch/halt_flag.gpu.lo

include runtime/diag/local.mk
include runtime/memory/local.mk
include runtime/check/local.mk
include runtime/copy/local.mk
include runtime/algorithms/local.mk
include runtime/jit/local.mk
