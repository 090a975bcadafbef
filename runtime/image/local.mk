# The image readers, shared by the runtime and chpl-gpu-cc.
noinst_LTLIBRARIES += libchg_image.la
libchg_image_la_SOURCES = runtime/image/reader.h
