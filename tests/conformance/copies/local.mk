# The suite's tests of copies.
