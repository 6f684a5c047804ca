"""One of Apprise's services. Its URL is a secret, so what Apprise says is never passed on."""

import asyncio
import logging
import re
from concurrent.futures import Future
from threading import Thread

from apprise import Apprise, AppriseAsset, LogCapture, NotifyFormat

from control_plane.features.notifications.notices import Notice

# These two quote URLs when something goes wrong.
logging.getLogger("apprise").propagate = False
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)
logging.getLogger("apprise").setLevel(logging.DEBUG)  # a failure's cause is told at this level

_CAUSES = {
    r"^Failed .*error=(\d{3})": r"status \1",
    r"Exception: .*\((\d{3}), b": r"SMTP status \1",
    r"Exception: .*(Connection refused|Connection reset|Network is unreachable|timed out)": r"\1",
    r"Exception: .*(Errno -\d|NameResolution)": "unknown host",
    r"Exception: .*CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted",
    r"Exception: .*(SSL|STARTTLS)": "no TLS connection",
}


class Channel:
    seconds = 20

    def __init__(self, url: str) -> None:
        """Raises `ValueError`, which does not quote the URL."""
        # With no images, a message makes its reader fetch nothing from a third party.
        asset = AppriseAsset(
            app_id="Esclusa", image_url_mask="", image_url_logo="", async_mode=False
        )
        with LogCapture(level=logging.WARNING) as complaints:  # type: ignore[no-untyped-call]
            service = Apprise.instantiate(url, asset)
            dropped_a_part = "invalid" in complaints.getvalue().lower()
        if service is None:
            raise ValueError("Apprise cannot use this URL. Check its scheme, and that it is whole.")
        if dropped_a_part:
            raise ValueError("Apprise finds a recipient or an option in this URL invalid.")
        self._apprise = Apprise(service, asset)
        self._takes_markdown = service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN

    async def send(self, notice: Notice) -> str | None:
        """Returns why it failed.

        Apprise blocks. It gets a thread of its own, so that a server that never answers uses up no
        pool that decisions share, and does not keep the process from ending.
        """
        outcome: Future[str | None] = Future()
        outcome.set_running_or_notify_cancel()
        Thread(target=lambda: outcome.set_result(self._notify(notice)), daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(outcome), self.seconds)
        except TimeoutError:
            return "timed out"

    def _notify(self, notice: Notice) -> str | None:
        body, form = notice.text, NotifyFormat.TEXT
        if self._takes_markdown:
            body, form = notice.markdown, NotifyFormat.MARKDOWN
        result = self._apprise.notify(body, notice.title, body_format=form, log_level=logging.DEBUG)
        if result:
            return None
        said = "\n".join(entry.message for entry in result.logs())
        for pattern, cause in _CAUSES.items():
            if found := re.search(pattern, said, re.MULTILINE):
                return found.expand(cause)
        return "not accepted"
