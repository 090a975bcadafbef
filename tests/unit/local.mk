include tests/unit/image/local.mk

dist_check_SCRIPTS += tests/unit/info
TESTS += tests/unit/info
