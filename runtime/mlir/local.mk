# libchplgpu-mlir. It needs nothing of MLIR; only its tests and its benchmark do.

pkgconfig_DATA += chpl-gpu-mlir.pc

lib_LTLIBRARIES += libchplgpu-mlir.la
libchplgpu_mlir_la_SOURCES = \
  runtime/mlir/call.c \
  runtime/mlir/call.h \
  runtime/mlir/constants.c \
  runtime/mlir/constants.h \
  runtime/mlir/launch.c \
  runtime/mlir/memory.c \
  runtime/mlir/mgpu.h \
  runtime/mlir/modules.c \
  runtime/mlir/registration.c \
  runtime/mlir/tokens.c \
  runtime/mlir/tokens.h
libchplgpu_mlir_la_LIBADD = libchplgpu.la
# nodelete: its caches outlive a plugin that brought it in.
libchplgpu_mlir_la_LDFLAGS = -version-info $(ABI_VERSION) -Wl,-z,nodelete

include tests/mlir/local.mk
include bench/mlir/local.mk
