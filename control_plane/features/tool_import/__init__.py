"""From a list of tools to entries of the manifest."""
