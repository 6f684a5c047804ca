"""An MCP server that stands in front of another. It forwards only what it gates."""
