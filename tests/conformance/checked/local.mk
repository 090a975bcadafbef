# The suite's tests of checked mode.

tests_conformance_conformance_SOURCES += %D%/checked.h
