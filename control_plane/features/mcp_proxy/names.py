"""What a server's tools and prompts are called behind the proxy."""

import re


def prefix_of(server: str) -> str:
    """In the characters that every model's API takes. A lone server has no name, and no prefix."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", server) + "__" if server else ""
