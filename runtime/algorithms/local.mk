# Reductions, scans and sorts.
