"""API keys, and signing in with one."""
