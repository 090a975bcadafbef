# The glue for Chapel's runtime, built against stand-ins for its headers.

LINT_CPPFLAGS += -iquote $(abs_top_srcdir)/%D%/chapel
check_PROGRAMS += %D%/glue
TESTS += %D%/glue
%C%_glue_SOURCES = %D%/test_glue.c glue/chapel-hooks.c %D%/chapel/chpl-comm.h \
  %D%/chapel/chpl-linefile-support.h %D%/chapel/chpl-privatization.h %D%/chapel/chpl-tasks.h \
  %D%/chapel/chplrt.h %D%/chapel/error.h
%C%_glue_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(top_srcdir)/%D%/chapel
%C%_glue_LDADD = tests/conformance/kernels/globals.gpu.o libchplgpu.la $(CMOCKA_LIBS)
