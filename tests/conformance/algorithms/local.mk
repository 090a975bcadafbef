# The suite's tests of algorithms.
