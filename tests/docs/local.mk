# The tests of the manual. The top of `snippets` says how to mark a snippet.

KERNEL_FILES += %D%/kernels.gpu.c
check_DATA += %D%/kernels.gpu.o
%D%/kernels.gpu.o: KERNEL_FLAGS = --arch cpu
%D%/kernels.gpu.o: private TEST_AMD_TARGETS =

dist_check_SCRIPTS += %D%/snippets %D%/links %D%/names %D%/figures
TESTS += %D%/snippets %D%/links %D%/names %D%/figures
EXTRA_DIST += $(addprefix %D%/,doubling.c fragment.h links.awk program.mlir split.awk verbs.sh)
dist_noinst_SCRIPTS += bench/figures/update
EXTRA_DIST += $(addprefix bench/figures/,chart.awk headlines.csv rows.awk tables.awk)
