# The suite's tests of memory.
