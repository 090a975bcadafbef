include tests/unit/image/local.mk

dist_check_SCRIPTS += tests/unit/info
TESTS += tests/unit/info

if BUILD_SHARED
check_PROGRAMS += tests/unit/opened_late
TESTS += tests/unit/opened_late
tests_unit_opened_late_LDADD = $(CMOCKA_LIBS) -ldl
endif
