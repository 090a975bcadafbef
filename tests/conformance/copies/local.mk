# The suite's tests of copies.

tests_conformance_conformance_SOURCES += \
  tests/conformance/copies/test_driver_calls.c \
  tests/conformance/copies/test_fill.c \
  tests/conformance/copies/test_large.c \
  tests/conformance/copies/test_recorded.c \
  tests/conformance/copies/test_views.c
