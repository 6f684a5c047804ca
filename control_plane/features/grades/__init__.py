"""Grades: whether a run went well, and whether a ruling was right."""
