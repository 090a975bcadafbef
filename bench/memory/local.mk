# Benchmarks of memory.
