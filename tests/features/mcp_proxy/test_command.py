"""A proxy that cannot start says why."""

import sys

import pytest
from typer.testing import CliRunner

from control_plane.cli.main import app
from control_plane.features.mcp_proxy.exposure import warning_for
from tests.support.processes import free_port

NOWHERE = f"http://127.0.0.1:{free_port()}/mcp"
SIGNING_IN = ["--port", "1", "--authenticate"]


@pytest.fixture
def failure():
    def invoke(*arguments, key="a-key"):
        env = {"ESCLUSA_KEY": key, "ESCLUSA_URL": NOWHERE}
        result = CliRunner().invoke(app, ["mcp-proxy", *arguments], env=env)
        assert (result.exit_code, result.stdout) == (1, "")
        return result.stderr

    return invoke


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name one MCP server"),
        (["--upstream", NOWHERE, "--", "shop"], "Name one MCP server"),
        (["--upstream", "shop/mcp"], "write it like https://"),
        (["--upstream", NOWHERE, "--header", "A: ${UNSET_TOKEN}"], "UNSET_TOKEN is not set"),
        (["--upstream", NOWHERE, "--header", "no colon"], "write it like 'Authorization"),
        (["--header", "A: b", "--", "shop"], "give --upstream"),
        (["--host", "127.0.0.1", "--", "shop"], "--port"),
        (["--config", "mcp.json", "--", "shop"], "it names the servers"),
        (["--config", "/no/such.json"], "/no/such.json: This cannot be read"),
        (["--authenticate", "--", "shop"], "--port"),
        (["--scope", "api", "--", "shop"], "--authenticate"),
        ([*SIGNING_IN, "--user", "ann", "--", "shop"], "the token says who it is"),
        ([*SIGNING_IN, "--public-url", "mcp.test", "--", "shop"], "write it like https://"),
        ([*SIGNING_IN, "--", "shop"], "ESCLUSA_OIDC_ISSUER: --authenticate needs it"),
        (["--upstream", NOWHERE], "The MCP server failed"),
        (["--", "/no/such/shop"], "/no/such/shop"),
    ],
)
def test_a_wrong_command_line_names_its_cause(failure, arguments, cause):
    assert cause in failure(*arguments)


def test_a_missing_key_is_named(failure):
    assert "ESCLUSA_KEY" in failure("--", "shop", key="")


def test_a_missing_extra_is_named(failure, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "pip install '.[mcp]'" in failure("--", "shop")


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_listening_beyond_loopback_calls_for_a_warning(address):
    assert "Add --authenticate" in warning_for(address, "mcp")
    assert warning_for("127.0.0.1", "mcp") is warning_for("::1", "mcp") is None
