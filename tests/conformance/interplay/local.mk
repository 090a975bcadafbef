# The suite's tests of features in combination, and a caller in C++.

tests_conformance_conformance_SOURCES += %D%/test_interplay.c
dist_check_SCRIPTS += %D%/throwing.sh
TESTS += %D%/throwing.sh
EXTRA_DIST += %D%/throwing.cc
