# Benchmarks of IR images.
