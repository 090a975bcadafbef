# The suite's tests of checked mode.
