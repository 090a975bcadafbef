# Random kernels. docs/testing.md says how to choose them.

RANDOM_GENERATOR = %D%/access.py %D%/arrays.py %D%/atomics.py %D%/barriers.py %D%/batches.py \
  %D%/c_types.py %D%/c_values.py %D%/cases.py %D%/families.py %D%/held.py %D%/indices.py \
  %D%/ir_types.py %D%/ir_values.py %D%/lanes.py %D%/loops.py %D%/random_kernels.py %D%/rows.py \
  %D%/scalars.py %D%/statements.py %D%/streams.py %D%/warps.py
EXTRA_DIST += $(RANDOM_GENERATOR) %D%/model.c
dist_check_SCRIPTS += %D%/run %D%/run-packed
TESTS += %D%/run

check_PROGRAMS += %D%/driver
%C%_driver_SOURCES = %D%/case.h %D%/driver.c
%C%_driver_LDADD = libchplgpu.la -ldl
# The kernels that it loads call the runtime, which may be linked statically.
%C%_driver_LDFLAGS = $(AM_LDFLAGS) -export-dynamic

BUNDLE_RANDOM_KERNELS = 5000
RANDOM_ARCHIVE = %D%/kernels-$(BUNDLE_RANDOM_KERNELS).tar.xz
BUNDLE_TESTS += %D%/run-packed
BUNDLE_FILES += %D%/driver %D%/run $(RANDOM_GENERATOR) $(RANDOM_ARCHIVE)
CLEANFILES += %D%/kernels-*.tar.xz
$(RANDOM_ARCHIVE): $(RANDOM_GENERATOR) %D%/case.h %D%/model.c $(KERNEL_COMPILER_FILE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && CC='$(CC)' RANDOM_COUNT=$(BUNDLE_RANDOM_KERNELS) \
	  $(top_srcdir)/%D%/run --pack $@
