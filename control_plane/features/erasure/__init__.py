"""Removing content, and keeping the record."""
