"""Prompts: their versions, and which of them runs get."""

from importlib import import_module

revision = "0003"
down_revision = "0002"

table = import_module("trace_store.migrations.versions.0001_initial").table


def upgrade() -> None:
    table("prompt_versions", "tenant_id name version", "state content")
    table("prompt_releases", "tenant_id name", "state")
