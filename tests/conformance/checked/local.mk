# The suite's tests of checked mode, and the test of what the manual shows of it.

tests_conformance_conformance_SOURCES += %D%/checked.h %D%/test_faults.c %D%/test_misuse.c \
  %D%/test_innocence.c
CONFORMANCE_KERNELS += %D%/pokes.gpu.o

check_PROGRAMS += %D%/documented
nodist_%C%_documented_SOURCES = %D%/documented.c
%C%_documented_LDADD = examples/first/squares.gpu.o libchplgpu.la
dist_check_SCRIPTS += %D%/documented.sh
TESTS += %D%/documented.sh
EXTRA_DIST += %D%/documented.awk
CLEANFILES += %D%/documented.c
%D%/documented.c: %D%/documented.awk docs/memory.md
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $< $(top_srcdir)/docs/memory.md >$@
