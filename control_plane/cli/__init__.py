"""The `esclusa` command."""
