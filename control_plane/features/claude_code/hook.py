"""`esclusa-hook URL`: Claude Code's command hook. It posts the event, and prints the answer.

It starts for every event, so it uses the standard library alone and can be copied anywhere.
Any fault exits with 2, which Claude Code takes for a block.
"""

import os
import sys
import threading
from http.client import HTTPConnection, HTTPSConnection
from typing import NoReturn
from urllib.parse import urlsplit

SECONDS = 25
"""Less than Claude Code waits, since older versions take a time-out for consent."""


def ask(url: str, key: str, event: bytes) -> bytes:
    """Directly: no proxy and no redirect is handed the key."""
    to = urlsplit(url)
    if to.scheme not in ("http", "https") or not to.netloc:
        raise ValueError("give the hook's URL, as `esclusa claude-code settings --command` does")
    if not (key and key.isascii() and key.isprintable()):
        raise ValueError("set ESCLUSA_KEY to an API key")
    connection = (HTTPSConnection if to.scheme == "https" else HTTPConnection)(to.netloc)
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    connection.request("POST", f"{to.path}?{to.query}", event, headers)
    response = connection.getresponse()
    if response.status != 200 or response.getheader("Content-Type") != "application/json":
        raise ValueError(f"{to.netloc} answered {response.status} {response.reason}, no decision")
    return response.read()


def block(why: object) -> NoReturn:
    print(f"Esclusa could not judge this: {why}.", file=sys.stderr, flush=True)
    os._exit(2)  # also from the timer's thread


def main() -> None:
    timer = threading.Timer(SECONDS, block, [f"no answer came within {SECONDS} seconds"])
    timer.daemon = True
    timer.start()
    try:
        key = os.environ.get("ESCLUSA_KEY", "").strip()
        sys.stdout.buffer.write(ask("".join(sys.argv[1:2]), key, sys.stdin.buffer.read()))
    except Exception as error:
        block(error)


if __name__ == "__main__":
    main()
