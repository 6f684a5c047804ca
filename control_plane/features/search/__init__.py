"""Searching documents and memory, within what a run may read."""
