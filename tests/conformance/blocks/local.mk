# The suite's tests of block reductions.
