# Benchmarks of the pool.

KERNEL_FILES += bench/memory/hold.gpu.c

noinst_PROGRAMS += bench/memory/footprint
BUNDLE_BENCHMARKS += bench/memory/footprint
bench_memory_footprint_SOURCES = bench/memory/footprint.c bench/memory/sizes.h $(BENCH_HARNESS)
bench_memory_footprint_LDADD = libchplgpu.la -lm

if HAVE_NVCC
noinst_PROGRAMS += bench/memory/pool
BUNDLE_BENCHMARKS += bench/memory/pool
bench_memory_pool_SOURCES = bench/memory/pool.c bench/memory/churn.c bench/memory/churn.h \
  bench/memory/queries.c bench/memory/rows.h bench/memory/threads.c \
  bench/memory/sizes.h bench/driver.c bench/driver.h \
  $(BENCH_HARNESS)
bench_memory_pool_LDADD = bench/memory/hold.gpu.o libchplgpu.la -ldl -lm
endif
