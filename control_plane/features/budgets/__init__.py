"""Use against limit."""
