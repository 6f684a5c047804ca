"""Comparing groups of runs by a grade, and the release gate."""
