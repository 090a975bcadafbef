# The image readers, shared by the runtime and chpl-gpu-cc.
noinst_LTLIBRARIES += libchg_image.la
libchg_image_la_SOURCES = \
  runtime/image/bundle.c \
  runtime/image/container.c \
  runtime/image/container.h \
  runtime/image/container_writer.c \
  runtime/image/cubin.c \
  runtime/image/elf_file.c \
  runtime/image/elf_file.h \
  runtime/image/fatbin.c \
  runtime/image/hsaco.c \
  runtime/image/hsaco_metadata.c \
  runtime/image/llvm_ir.c \
  runtime/image/msgpack.c \
  runtime/image/msgpack.h \
  runtime/image/ptx.c \
  runtime/image/ptx_declarations.c \
  runtime/image/ptx_parser.h \
  runtime/image/ptx_tokens.c \
  runtime/image/reader.c \
  runtime/image/reader.h \
  runtime/image/reading.c \
  runtime/image/reading.h \
  runtime/image/span.h \
  runtime/image/symbols.c

# Registered images, and what they become on a device.
libchplgpu_la_SOURCES += \
  runtime/image/bindings.c \
  runtime/image/directory.c \
  runtime/image/directory.h \
  runtime/image/globals.c \
  runtime/image/image.h \
  runtime/image/images.c \
  runtime/image/kernels.c \
  runtime/image/module.c
