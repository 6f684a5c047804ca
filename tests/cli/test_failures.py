import os
import socket
import sys
from tempfile import NamedTemporaryFile

import pytest

from control_plane.cli.init import STARTER
from tests.support.forked import Forked
from tests.support.processes import free_port


def serve(*arguments, **env):
    """In a process of its own, where a traceback or a stray log line would show."""
    command = [sys.executable, "-m", "control_plane", "serve", "--port", free_port(), *arguments]
    with NamedTemporaryFile("r") as stdout, NamedTemporaryFile("r") as stderr:
        process = Forked(command, env=os.environ | env, stdout=stdout, stderr=stderr)
        assert (process.wait(60), stdout.read()) == (1, "")
        [message] = stderr.read().splitlines()
    return message


def test_a_taken_port_stops_serve_before_it_makes_the_admin_key(sqlite, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = serve(
            "--policies", STARTER, "--database", sqlite, "--port", taken.getsockname()[1]
        )
    assert "another --port" in message
    assert not list(tmp_path.iterdir())


def test_a_store_that_is_down_is_explained_without_its_password():
    message = serve("--database", f"postgresql://esclusa:hunter2@127.0.0.1:{free_port()}/esclusa")
    assert "refused" in message
    assert "--database" in message
    assert "hunter2" not in message


def test_a_bad_setting_is_named(sqlite):
    assert "ESCLUSA_IDLE_TIME: 'soon' is not" in serve(
        "--database", sqlite, ESCLUSA_IDLE_TIME="soon"
    )


def test_a_mistake_in_a_policy_is_placed(sqlite, tmp_path):
    (tmp_path / "esclusa.yaml").write_text("agents: {}\ntols: {}\n")
    assert "esclusa.yaml:2" in serve("--policies", tmp_path, "--database", sqlite)


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({"ESCLUSA_KEY": ""}, "ESCLUSA_KEY: set it"),
        ({"ESCLUSA_KEY": "esk_…"}, "ESCLUSA_KEY: it holds a character"),
        ({"ESCLUSA_URL": "127.0.0.1"}, "ESCLUSA_URL: write it like"),
        ({"ESCLUSA_URL": "http://127.0.0.1:port"}, "ESCLUSA_URL: write it like"),
    ],
)
def test_a_bad_address_or_key_names_its_fix(esclusa, env, advice):
    assert advice in esclusa.using(**env).fails("runs", "list")


def test_an_unreachable_gateway_names_its_fix(esclusa):
    nowhere = esclusa.using(ESCLUSA_URL=f"http://127.0.0.1:{free_port()}")
    assert "esclusa serve" in nowhere.fails("runs", "list")


@pytest.mark.parametrize("page", ["/docs?", "/healthz?"])
def test_an_answer_that_is_not_the_apis_points_at_the_address(esclusa, served, page):
    assert "ESCLUSA_URL" in esclusa.using(ESCLUSA_URL=served.url + page).fails("keys", "list")


def test_a_local_gateway_is_reached_past_a_proxy(esclusa):
    proxy = f"http://127.0.0.1:{free_port()}"
    esclusa.using(http_proxy=proxy, no_proxy="", NO_PROXY="")("keys", "list")
