"""A policy: its directory, its stored versions, and rehearsing a change to it."""
