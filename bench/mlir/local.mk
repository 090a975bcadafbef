# The benchmark of libchplgpu-mlir. tests/mlir/local.mk has the rule for loop.isa.o.

EXTRA_DIST += %D%/loop.mlir

if HAVE_MLIR
if HAVE_CUDA
noinst_PROGRAMS += %D%/launches
BUNDLE_BENCHMARKS += %D%/launches
%C%_launches_SOURCES = %D%/launches.c %D%/passthrough.c %D%/passthrough.h bench/driver.c \
  bench/driver.h $(BENCH_HARNESS)
%C%_launches_LDADD = %D%/loop.isa.o %D%/loop.passed.o $(MLIR_RUNTIME) -ldl
CLEANFILES += %D%/loop.isa.o %D%/loop.passed.o

# The same object, bound to passthrough.c.
PASSED_SYMBOLS = launch_loop mgpuModuleLoadJIT mgpuModuleGetFunction mgpuModuleUnload \
  mgpuStreamCreate mgpuStreamSynchronize mgpuStreamDestroy mgpuLaunchKernel
%D%/loop.passed.o: %D%/loop.isa.o
	$(AM_V_GEN)$(MLIR_BINDIR)/llvm-objcopy \
	  $(foreach name,$(PASSED_SYMBOLS),--redefine-sym $(name)=passed_$(name)) $< $@
endif
endif
