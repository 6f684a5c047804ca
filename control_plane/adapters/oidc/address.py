"""Where a provider may be."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator


def _is_private(address: str) -> str:
    """Whoever could change a provider's answers on the way could sign in as anyone."""
    url = urlsplit(address := address.strip())
    is_local = url.hostname in ("127.0.0.1", "::1", "localhost")
    if not url.hostname or url.scheme not in (("https", "http") if is_local else ("https",)):
        raise ValueError("it must begin with https://, unless it is on this machine")
    return address


Address = Annotated[str, AfterValidator(_is_private)]
