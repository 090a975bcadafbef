# Benchmarks of algorithms.
