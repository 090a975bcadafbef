# Benchmarks of copies.
