"""`esclusa policy`."""
