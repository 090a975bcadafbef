# chpl-gpu-info holds the runtime's own objects, since it asks the back ends directly.
bin_PROGRAMS += chpl-gpu-info
chpl_gpu_info_SOURCES = \
  util/info/json.c \
  util/info/main.c \
  util/info/report.c \
  util/info/report.h \
  util/info/text.c
chpl_gpu_info_LDADD = $(RUNTIME_INTERNALS)
