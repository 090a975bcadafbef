# Compiling at run time, as programs meet it: the helper, the cache and what is refused.

JIT_TESTS = %D%/cache.sh %D%/changes.sh %D%/helper.sh %D%/inputs.sh \
  %D%/lines.sh %D%/linker.sh %D%/linking.sh %D%/programs.sh %D%/short.sh %D%/staying.sh
dist_check_SCRIPTS += $(JIT_TESTS)
EXTRA_DIST += %D%/common.sh %D%/sum.mlir

check_PROGRAMS += %D%/blake2 %D%/changes %D%/driver %D%/session
%C%_blake2_SOURCES = %D%/blake2.c
%C%_blake2_LDADD = runtime/module/jit/blake2.lo $(CMOCKA_LIBS)
%C%_driver_SOURCES = %D%/driver.c
%C%_session_SOURCES = %D%/session.c

TESTS += $(JIT_TESTS) %D%/blake2
