import json
import os
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.support.api import Api


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture(params=["between lines", "inside a line"])
def breaking(request, esclusa):
    """The command, facing a server that hangs up after one run."""

    class HangsUp(BaseHTTPRequestHandler):
        def do_GET(self):
            head = b"HTTP/1.1 200 OK\r\nContent-Type: application/jsonl\r\n"
            chunked = b"Transfer-Encoding: chunked\r\n\r\n3\r\n{}\n\r\n"
            self.wfile.write(head + (chunked if request.param == "between lines" else b"\r\n{}\n{"))

    with HTTPServer(("127.0.0.1", 0), HangsUp) as server:
        Thread(target=server.handle_request, daemon=True).start()
        yield esclusa.using(ESCLUSA_URL=f"http://127.0.0.1:{server.server_port}")


def test_an_export_is_the_whole_trace_of_each_run_that_matches(esclusa, api, tmp_path):
    runs = [api.run(goal="One\u2028line\x85" + "ñ" * 900) for _ in range(52)]
    for run in runs:
        run.call("get_order", order_id="A-1")
    api.run().call("get_order", order_id="A-2")

    target = tmp_path / "runs.jsonl"
    wanted = ("runs", "export", "--tenant", api.tenant, "--argument", "A-1", "--since", "1h")
    result = esclusa.invoke(*wanted, "-o", target)
    traces = [json.loads(line) for line in target.read_text().splitlines()]
    assert [trace["runId"] for trace in traces] == [run.id for run in reversed(runs)]
    assert traces[-1] == runs[0].trace()
    assert result.stderr == f"Exporting: 1 run so far\nExported 52 runs to {target}.\n"
    assert target.stat().st_mode & 0o777 == 0o600
    assert esclusa(*wanted) == target.read_text()


def test_an_export_that_breaks_off_leaves_the_file_as_it_was(breaking, tmp_path):
    (target := tmp_path / "runs.jsonl").write_text("Last week's.")
    assert "broke off" in breaking.fails("runs", "export", "-o", target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["Last week's."]


def test_printed_output_that_breaks_off_is_not_valid_json_lines(breaking):
    result = breaking.invoke("runs", "export")
    assert result.exit_code == 1
    assert result.stdout == "{}\nINCOMPLETE: this export broke off here.\n"


def test_a_refused_export_says_why_and_leaves_no_file(esclusa, api, tmp_path):
    agent = esclusa.using(ESCLUSA_KEY=api.with_key("agent").key)
    assert "role auditor" in agent.fails("runs", "export", "-o", tmp_path / "runs.jsonl")
    assert "Cannot write" in esclusa.fails("runs", "export", "-o", tmp_path / "missing/runs.jsonl")
    assert "Cannot write" in esclusa.fails("runs", "export", "-o", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_named_pipe_is_written_to_and_not_replaced(esclusa, api, run, tmp_path):
    run.step()
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as threads:
        read = threads.submit(pipe.read_text)
        esclusa("runs", "export", "--tenant", api.tenant, "-o", pipe)
    assert (json.loads(read.result())["runId"], pipe.is_fifo()) == (run.id, True)
