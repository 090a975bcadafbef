# Benchmarks of recordings.
