"""Esclusa: a control plane for AI agents."""
