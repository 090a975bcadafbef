# The tests of the manual. The top of `snippets` says how to mark a snippet.

KERNEL_FILES += %D%/kernels.gpu.c
check_DATA += %D%/kernels.gpu.o
%D%/kernels.gpu.o: KERNEL_FLAGS = --arch cpu
%D%/kernels.gpu.o: private TEST_AMD_TARGETS =

dist_check_SCRIPTS += %D%/snippets %D%/links %D%/names %D%/figures %D%/reference
TESTS += %D%/snippets %D%/links %D%/names %D%/figures %D%/reference
EXTRA_DIST += %D%/doubling.c %D%/fragment.h %D%/links.awk %D%/program.mlir %D%/split.awk \
  %D%/verbs.sh
dist_noinst_SCRIPTS += bench/figures/update
EXTRA_DIST += bench/figures/chart.awk bench/figures/labels.csv bench/figures/rows.awk \
  bench/figures/tables.awk
