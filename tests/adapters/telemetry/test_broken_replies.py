import json
import threading

import httpx2
import pytest
import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

from control_plane.adapters.telemetry.logs import NoEchoes
from control_plane.cli import server
from control_plane.domain.errors import Unauthenticated
from control_plane.terminal.listening import listen, url_of
from control_plane.web import problems
from tests.support.gateway import POLICY
from tests.support.processes import Served
from trace_store.dialect import StoreDown


def test_an_export_that_is_refused_midway_breaks_off_and_logs_one_line(sqlite):
    with Served(sqlite, POLICY) as served:
        api = served.api
        for _ in range(60):  # more than the sockets hold, so the export waits for its reader
            api.run().step(userMessages=["word " * 4000] * 12)
        key = api.ok("POST", "/admin/keys", {"name": "leaving", "role": "auditor"})
        headers = {"Authorization": f"Bearer {key['key']}"}
        before = served.output
        with served.http.stream("GET", "/export?limit=1", headers=headers) as export:
            api.ok("DELETE", f"/admin/keys/{key['id']}")
            with pytest.raises(httpx2.RemoteProtocolError):
                export.read()
        assert served.is_ready()
        [line] = served.output.removeprefix(before).splitlines()
    assert json.loads(line)["message"].startswith("The reply to /export was broken off: ")
    assert "Traceback" not in line


@pytest.mark.parametrize(
    ("error", "has_traceback"),
    [(StoreDown("full"), False), (Unauthenticated("Revoked."), False), (RuntimeError(), True)],
)
def test_any_streamed_reply_logs_a_traceback_only_for_a_bug(caplog, error, has_traceback):
    problems.install(app := FastAPI())
    caplog.handler.addFilter(echoes := NoEchoes())

    async def parts():
        yield "first"
        raise error

    app.get("/stream")(lambda: StreamingResponse(parts()))
    running = uvicorn.Server(server.configure(lambda: app, None))
    with listen("127.0.0.1", 0) as listener:
        (thread := threading.Thread(target=running.run, args=([listener],))).start()
        try:
            with pytest.raises(httpx2.RemoteProtocolError):
                httpx2.get(f"{url_of(listener)}/stream", trust_env=False, timeout=60)
        finally:
            running.should_exit = True
            thread.join()
            caplog.handler.removeFilter(echoes)
    assert [bool(record.exc_info) for record in caplog.records] == [has_traceback]
