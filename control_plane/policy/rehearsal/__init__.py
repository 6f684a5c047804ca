"""Trying a policy out on the real decision path, with no store: scenarios, replay and explain."""
