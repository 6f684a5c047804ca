"""Trying a policy on conversations that were recorded without Esclusa."""
