# Checked mode.
