"""The prompt registry: versions that never change, and which of them each run gets."""
