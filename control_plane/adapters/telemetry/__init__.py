"""Spans, metrics and a log line for each step. None of it can change a decision."""
