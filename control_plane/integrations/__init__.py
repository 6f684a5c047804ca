"""Adapters that put an agent runtime behind the client. Each needs its own extra."""
