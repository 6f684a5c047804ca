"""Checking a tool's arguments against its JSON Schema."""
