# The suite's tests of scheduling.

tests_conformance_conformance_SOURCES += %D%/scheduler.c %D%/scheduler.h %D%/test_scheduling.c
