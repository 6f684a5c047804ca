"""Judging a step. Pure: it reads a ledger, yields questions for Rego, and records events."""
