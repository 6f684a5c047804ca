"""Delegation between agents that speak A2A, on `a2a-sdk`."""

from esclusa.adapters import needs_extra

with needs_extra("a2a"):
    from esclusa.a2a.card import agent_card
    from esclusa.a2a.executor import EsclusaExecutor, current_run
    from esclusa.a2a.interceptor import EsclusaInterceptor

__all__ = ["EsclusaExecutor", "EsclusaInterceptor", "agent_card", "current_run"]
