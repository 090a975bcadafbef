# The suite's tests of IR images.
