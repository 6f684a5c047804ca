"""An MCP server that stands in front of others. It forwards only what it gates."""
