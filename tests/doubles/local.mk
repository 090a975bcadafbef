# Stand-ins for the vendors' drivers, and the tests that need them. README.md here describes them.
EXTRA_DIST += tests/doubles/README.md

if BUILD_SHARED
check_LTLIBRARIES += tests/doubles/libcommon.la
tests_doubles_libcommon_la_SOURCES = \
  tests/doubles/common/bytes.h \
  tests/doubles/common/calls.c \
  tests/doubles/common/container.c \
  tests/doubles/common/container.h \
  tests/doubles/common/core.h \
  tests/doubles/common/engine.c \
  tests/doubles/common/engine.h \
  tests/doubles/common/graph.c \
  tests/doubles/common/graph.h \
  tests/doubles/common/launch.c \
  tests/doubles/common/memory.c \
  tests/doubles/common/memory.h \
  tests/doubles/common/module.c \
  tests/doubles/common/module.h \
  tests/doubles/common/objects.c \
  tests/doubles/common/probe.h \
  tests/doubles/common/stream.c \
  tests/doubles/common/stream.h \
  tests/doubles/common/work.c
tests_doubles_libcommon_la_LIBADD = $(CPU_BACKEND_C:.c=.lo) gpu/cpu/switch.lo -ldl -lm
tests_doubles_libcommon_la_LDFLAGS =

# Without -rpath, Libtool makes no shared library of one that is never installed.
DOUBLE_LDFLAGS = -shared -rpath /nowhere -Wl,-Bsymbolic,-z,nodelete

ISOLATED_SOURCES = tests/doubles/isolated.c tests/doubles/isolated.h
TABLE_TEST_SUPPORT = tests/doubles/table.c tests/doubles/table.h
SCENARIO_SUPPORT = tests/doubles/program.c tests/doubles/program.h
KERNEL_FILES += tests/doubles/kernels.gpu.c

# $(call double_script,FOLDER,SETTINGS) makes a test that runs $< on the double built in FOLDER.
double_script = printf '\#!/bin/sh\nLD_LIBRARY_PATH="%s$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" \
  %s exec "%s" "$$@"\n' '$(abs_top_builddir)/$(1)/.libs' '$(2)' '$(abspath $<)' >$@ && chmod +x $@

if HAVE_CUDA
include tests/doubles/cuda/local.mk
endif
if HAVE_ROCM
include tests/doubles/hip/local.mk
endif
endif
