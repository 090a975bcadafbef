# The examples, and the test that runs them.

KERNEL_FILES += examples/first/squares.gpu.c examples/cg/kernels.gpu.c
noinst_PROGRAMS += examples/first/first examples/cg/cg

examples_first_first_SOURCES = examples/first/main.c
examples_first_first_LDADD = examples/first/squares.gpu.o libchplgpu.la

CG_SOLVER = examples/cg/forall.h examples/cg/layout.h examples/cg/recorded.c examples/cg/solver.c \
  examples/cg/solver.h
examples_cg_cg_SOURCES = examples/cg/main.c $(CG_SOLVER)
examples_cg_cg_LDADD = examples/cg/kernels.gpu.o libchplgpu.la -lm

dist_check_SCRIPTS += examples/check.sh
TESTS += examples/check.sh
BUNDLE_TESTS += examples/check.sh
BUNDLE_FILES += examples/first/first examples/cg/cg
