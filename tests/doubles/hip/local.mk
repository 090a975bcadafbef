# One double, linked three times: only version.c differs.
check_LTLIBRARIES += %D%/libhip.la
%C%_libhip_la_SOURCES = \
  %D%/api.h \
  %D%/code_object.c \
  %D%/device.c \
  %D%/memory.c \
  %D%/module.c \
  %D%/msgpack.c \
  %D%/msgpack.h \
  %D%/runtime.c \
  %D%/stream.c
%C%_libhip_la_LIBADD = tests/doubles/libcommon.la
%C%_libhip_la_LDFLAGS =
LINT_CPPFLAGS += -DDOUBLE_ROCM=7

hip_double_script = $(call double_script,%D%/$(1),HIP_VISIBLE_DEVICES=0 $(2))

check_LTLIBRARIES += %D%/5/libamdhip64.la
%C%_5_libamdhip64_la_SOURCES = %D%/version.c
%C%_5_libamdhip64_la_CPPFLAGS = $(AM_CPPFLAGS) -DDOUBLE_ROCM=5
%C%_5_libamdhip64_la_LIBADD = %D%/libhip.la
%C%_5_libamdhip64_la_LDFLAGS = $(DOUBLE_LDFLAGS) -version-number 5
%.on-hip-5: % %D%/5/libamdhip64.la
	$(AM_V_GEN)$(call hip_double_script,5)

check_LTLIBRARIES += %D%/6/libamdhip64.la
%C%_6_libamdhip64_la_SOURCES = %D%/version.c
%C%_6_libamdhip64_la_CPPFLAGS = $(AM_CPPFLAGS) -DDOUBLE_ROCM=6
%C%_6_libamdhip64_la_LIBADD = %D%/libhip.la
%C%_6_libamdhip64_la_LDFLAGS = $(DOUBLE_LDFLAGS) -version-number 6
%.on-hip-6: % %D%/6/libamdhip64.la
	$(AM_V_GEN)$(call hip_double_script,6)

check_LTLIBRARIES += %D%/7/libamdhip64.la
%C%_7_libamdhip64_la_SOURCES = %D%/version.c
%C%_7_libamdhip64_la_CPPFLAGS = $(AM_CPPFLAGS) -DDOUBLE_ROCM=7
%C%_7_libamdhip64_la_LIBADD = %D%/libhip.la
%C%_7_libamdhip64_la_LDFLAGS = $(DOUBLE_LDFLAGS) -version-number 7
%.on-hip-7: % %D%/7/libamdhip64.la
	$(AM_V_GEN)$(call hip_double_script,7)

# What the bundle runs on a card has code for all the usual ones.
tests/conformance/%.gpu.o: private TEST_AMD_TARGETS =
tests/conformance/%.so: private TEST_AMD_TARGETS =
tests/doubles/%.gpu.o: private TEST_AMD_TARGETS =

# The conformance suite. Between them these have both strategies, both backings, sync on and off,
# both wave sizes, and devices with and without each ability. On ROCm 5 only a gfx942 has unified
# memory whatever this machine's kernel says.
HIP_CONFORMANCE = %D%/conformance-5 %D%/conformance-6 %D%/conformance-7 %D%/conformance-7-arrays
TESTS += $(HIP_CONFORMANCE)
CLEANFILES += $(HIP_CONFORMANCE)
hip_conformance = $(call hip_double_script,$(1),CHPL_GPU=amd GPU_DOUBLE_DEVICES=2 \
  GPU_DOUBLE_TARGET=$(2) CHPL_GPU_MEM_STRATEGY=$(3) CHPL_GPU_SYNC=$(4) \
  CHPL_GPU_UNIFIED_BACKING=auto $(5))
%D%/conformance-5: tests/conformance/conformance$(EXEEXT) %D%/5/libamdhip64.la
	$(AM_V_GEN)$(call hip_conformance,5,gfx942:sramecc+:xnack-,array_on_device,on, \
	  GPU_DOUBLE_PEERS=0 GPU_DOUBLE_REGISTERS_IN_PLACE=0)
%D%/conformance-6: tests/conformance/conformance$(EXEEXT) %D%/6/libamdhip64.la
	$(AM_V_GEN)$(call hip_conformance,6,gfx90a:sramecc+:xnack+,unified_memory,off, \
	  CHPL_GPU_LAUNCH=graphs)
%D%/conformance-7: tests/conformance/conformance$(EXEEXT) %D%/7/libamdhip64.la
	$(AM_V_GEN)$(call hip_conformance,7,gfx1100,unified_memory,on,GPU_DOUBLE_CONCURRENT_MANAGED=0 \
	  GPU_DOUBLE_REGISTERS_IN_PLACE=0)
%D%/conformance-7-arrays: tests/conformance/conformance$(EXEEXT) %D%/7/libamdhip64.la
	$(AM_V_GEN)$(call hip_conformance,7,gfx1030,array_on_device,off,GPU_DOUBLE_BUS_ATOMICS=0)

# `make check` runs these on each double, and the bundle runs them on the real library.
HIP_DRIVER_TESTS = %D%/tests/backend %D%/tests/driver_rules %D%/tests/scenarios
HIP_DRIVER_TEST_RUNS = $(HIP_DRIVER_TESTS:=.on-hip-5) $(HIP_DRIVER_TESTS:=.on-hip-6) \
  $(HIP_DRIVER_TESTS:=.on-hip-7)
HIP_DRIVER_TEST_SUPPORT = %D%/tests/foreign.c %D%/tests/foreign.h $(ISOLATED_SOURCES)
check_PROGRAMS += $(HIP_DRIVER_TESTS) %D%/tests/real_library
BUNDLE_TESTS += $(HIP_DRIVER_TESTS)
TESTS += $(HIP_DRIVER_TEST_RUNS) %D%/tests/real_library
CLEANFILES += $(HIP_DRIVER_TEST_RUNS)

%C%_tests_backend_SOURCES = %D%/tests/backend.c $(HIP_DRIVER_TEST_SUPPORT) $(TABLE_TEST_SUPPORT)
%C%_tests_backend_LDADD = $(AMD_BACKEND_C:.c=.lo) $(VENDOR_C:.c=.lo) gpu/system_files.lo \
  tests/doubles/kernels.gpu.o libchg_image.la $(CMOCKA_LIBS) -ldl
%C%_tests_driver_rules_SOURCES = %D%/tests/driver_rules.c $(HIP_DRIVER_TEST_SUPPORT)
%C%_tests_driver_rules_LDADD = $(CMOCKA_LIBS) -ldl
%C%_tests_scenarios_SOURCES = %D%/tests/scenarios.c $(HIP_DRIVER_TEST_SUPPORT) $(SCENARIO_SUPPORT)
%C%_tests_scenarios_LDADD = tests/doubles/kernels.gpu.o libchplgpu.la $(CMOCKA_LIBS) -ldl
%C%_tests_real_library_SOURCES = %D%/tests/real_library.c $(HIP_DRIVER_TEST_SUPPORT) \
  $(SCENARIO_SUPPORT)
%C%_tests_real_library_LDADD = $(%C%_tests_scenarios_LDADD)

# Only a double can be a machine without PCIe atomics.
check_PROGRAMS += %D%/tests/atomics
TESTS += %D%/tests/atomics.on-hip-6
CLEANFILES += %D%/tests/atomics.on-hip-6
KERNEL_FILES += %D%/tests/atomics.gpu.c
%D%/tests/atomics.gpu.o: KERNEL_FLAGS = --arch cpu --arch gfx90a --no-ir
%C%_tests_atomics_SOURCES = %D%/tests/atomics.c $(HIP_DRIVER_TEST_SUPPORT) $(SCENARIO_SUPPORT)
%C%_tests_atomics_LDADD = %D%/tests/atomics.gpu.o libchplgpu.la $(CMOCKA_LIBS) -ldl

HIP_SAMPLES = %D%/tests/version-5.hsaco %D%/tests/version-6.hsaco
EXTRA_%C%_tests_backend_DEPENDENCIES = $(HIP_SAMPLES)
EXTRA_%C%_tests_driver_rules_DEPENDENCIES = $(HIP_SAMPLES)
EXTRA_%C%_tests_scenarios_DEPENDENCIES = $(HIP_SAMPLES)
BUNDLE_FILES += $(HIP_SAMPLES)
CLEANFILES += $(HIP_SAMPLES)
EXTRA_DIST += %D%/tests/sample.cl
%D%/tests/version-%.hsaco: %D%/tests/sample.cl
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CLANG) --target=amdgcn-amd-amdhsa -mcpu=gfx90a:xnack- -w \
	  -mcode-object-version=$* -cl-std=CL2.0 -nogpulib \
	  -fvisibility=protected -O1 -c -o $@.o $< && $(LLD) -shared -o $@ $@.o && rm $@.o
