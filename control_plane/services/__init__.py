"""Use cases. Every way in (API, command line) goes through these."""
