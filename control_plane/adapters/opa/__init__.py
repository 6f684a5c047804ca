"""The Rego engine: the OPA binary, its process, and the checks made at load."""
