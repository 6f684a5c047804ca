"""Text in, findings out. Pure."""
