"""The package `esclusa` and its modules, under their first names."""

import sys

from esclusa import *  # noqa: F403

for _name in ("asynchronous", "errors", "guard", "synchronous", "types"):
    sys.modules[f"{__name__}.{_name}"] = sys.modules[f"esclusa.{_name}"]
