# The shared libraries' exports, and the ABI against its baseline. See docs/building.md.

dist_check_SCRIPTS += %D%/baseline.sh %D%/exports.sh
TESTS += %D%/baseline.sh %D%/exports.sh
EXTRA_DIST += %D%/baseline.abi %D%/baseline.txt %D%/common.sh %D%/declarations.awk \
  %D%/growing.abignore tests/cc/common.sh

.PHONY: abi-baseline
abi-baseline: libchplgpu.la
	$(AM_V_GEN)$(AM_TESTS_ENVIRONMENT) $(srcdir)/%D%/baseline.sh --renew
