# The cost of checked mode.

noinst_PROGRAMS += bench/checked/solver
BUNDLE_BENCHMARKS += bench/checked/solver
bench_checked_solver_SOURCES = bench/checked/solver.c $(BENCH_HARNESS) $(CG_SOLVER)
bench_checked_solver_LDADD = examples/cg/kernels.gpu.o libchplgpu.la -lm
