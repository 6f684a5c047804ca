"""Sharing one process fairly: turns, batches, and a pool for work that would hold it up."""
