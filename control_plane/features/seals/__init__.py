"""Signatures over the log."""
