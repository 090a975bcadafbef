# The suite's tests of recordings.
