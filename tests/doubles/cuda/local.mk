check_LTLIBRARIES += tests/doubles/cuda/libcuda.la
tests_doubles_cuda_libcuda_la_SOURCES = \
  tests/doubles/cuda/api.h \
  tests/doubles/cuda/context.c \
  tests/doubles/cuda/device.c \
  tests/doubles/cuda/image.c \
  tests/doubles/cuda/image.h \
  tests/doubles/cuda/memory.c \
  tests/doubles/cuda/module.c \
  tests/doubles/cuda/ptx.c \
  tests/doubles/cuda/stream.c \
  tests/doubles/cuda/symbols.c
tests_doubles_cuda_libcuda_la_LIBADD = tests/doubles/libcommon.la
tests_doubles_cuda_libcuda_la_LDFLAGS = $(DOUBLE_LDFLAGS) -version-number 1

%.on-cuda-double: % tests/doubles/cuda/libcuda.la
	$(AM_V_GEN)$(call double_script,tests/doubles/cuda,CUDA_VISIBLE_DEVICES=0)

# `make check` runs these on the double, and the bundle runs them on the real driver.
CUDA_DRIVER_TESTS = tests/doubles/cuda/tests/backend tests/doubles/cuda/tests/driver_rules
CUDA_DRIVER_TEST_SUPPORT = tests/doubles/cuda/tests/foreign.h $(ISOLATED_SOURCES)
check_PROGRAMS += $(CUDA_DRIVER_TESTS)
BUNDLE_TESTS += $(CUDA_DRIVER_TESTS)
TESTS += $(CUDA_DRIVER_TESTS:=.on-cuda-double)
CLEANFILES += $(CUDA_DRIVER_TESTS:=.on-cuda-double)

tests_doubles_cuda_tests_backend_SOURCES = tests/doubles/cuda/tests/backend.c \
  $(CUDA_DRIVER_TEST_SUPPORT)
tests_doubles_cuda_tests_backend_LDADD = $(CUDA_BACKEND_C:.c=.lo) $(CMOCKA_LIBS) -ldl
tests_doubles_cuda_tests_driver_rules_SOURCES = tests/doubles/cuda/tests/driver_rules.c \
  $(CUDA_DRIVER_TEST_SUPPORT)
tests_doubles_cuda_tests_driver_rules_LDADD = $(CMOCKA_LIBS) -ldl
