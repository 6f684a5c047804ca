"""The package `esclusa` and its modules, under their first names."""

import sys

from esclusa import *  # noqa: F403
from esclusa import client, errors, shapes

__all__ = [name for name in dir() if name[0].isupper()]

_MODULES = {"synchronous": client, "asynchronous": client, "errors": errors, "types": shapes}
sys.modules.update({f"{__name__}.{name}": module for name, module in _MODULES.items()})
