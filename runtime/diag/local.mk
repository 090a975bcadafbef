# Counters, the profile and the trace.

libchplgpu_la_SOURCES += \
  runtime/diag/counters.c \
  runtime/diag/counters.h \
  runtime/diag/json.c \
  runtime/diag/json.h \
  runtime/diag/observers.c \
  runtime/diag/observers.h \
  runtime/diag/profile.c \
  runtime/diag/profile.h \
  runtime/diag/profile_table.c \
  runtime/diag/ranges.c \
  runtime/diag/ranges.h \
  runtime/diag/spans.c \
  runtime/diag/spans.h \
  runtime/diag/trace.c \
  runtime/diag/trace.h \
  runtime/diag/trace_file.c \
  runtime/diag/trace_file.h \
  runtime/diag/work.h
