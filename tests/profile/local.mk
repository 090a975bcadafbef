# The profile and the trace.

check_PROGRAMS += %D%/program %D%/table
dist_check_SCRIPTS += %D%/run
EXTRA_DIST += %D%/test_profile.py %D%/trace_format.py
TESTS += %D%/run %D%/table
BUNDLE_TESTS += %D%/run
BUNDLE_FILES += %D%/program %D%/test_profile.py %D%/trace_format.py

KERNEL_FILES += %D%/timed.gpu.c
%C%_program_LDADD = %D%/timed.gpu.o libchplgpu.la
%C%_table_LDADD = $(RUNTIME_INTERNALS) $(CMOCKA_LIBS)
%C%_table_DEPENDENCIES = libchplgpu.la
