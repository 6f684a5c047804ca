"""The console in a real Chromium, against a real `esclusa serve`."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import TRIPWIRE
from tests.console.visitor import Visitor
from tests.support.api import Api
from tests.support.gateway import POLICY, policy_directory
from tests.support.processes import Served

PHONE = {"width": 360, "height": 740}
REFUND = {"order_id": "A-1", "amount": 250}

ONLY_LOOPBACK = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
]
LEAN = ["--disable-gpu", "--disable-software-rasterizer"]

WATCHERS = {
    boundary: f'package esclusa.rules.{boundary}.watch\n\nremember["{boundary}"] := true\n'
    for boundary in ("message", "result")
}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=[*ONLY_LOOPBACK, *LEAN])


@pytest.fixture(scope="module")
def window(browser, served):
    """A module's tests share it, since a new one starts processes that cost more than a test."""
    return browser.new_context(base_url=served.url).new_page()


@pytest.fixture
def signed_out(window):
    """The window as good as new. A script's error fails the test."""
    faults, context, size = [], window.context, window.viewport_size
    with listening(context, "weberror", faults):
        yield window
    for tab in context.pages[1:]:
        tab.close()
    window.goto("/console/static/icon.svg")  # which, unlike the inbox, asks for nothing more
    window.evaluate("sessionStorage.clear()")
    window.set_viewport_size(size)
    context.clear_cookies()
    assert faults == []


@contextmanager
def listening(source, event, heard):
    def hear(said):
        heard.append(said)

    source.on(event, hear)
    yield
    source.remove_listener(event, hear)


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    manifest = (POLICY / "esclusa.yaml").read_text() + f"{TRIPWIRE}\nmemory: {{keep: true}}"
    manifest = manifest.replace("  shell:\n", "  shell:\n    delegates: {agent: support}\n")
    return policy_directory(tmp_path_factory.mktemp("console"), manifest, **WATCHERS)


@pytest.fixture(scope="module")
def served(browser, new_sqlite, policy):
    with Served(new_sqlite(), policy) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def operator(api):
    return api.with_key("admin", tenantId=api.tenant, approverRoles=["finance"])


@pytest.fixture
def page(signed_out, served, operator):
    """Signed in. A broken content security policy or a foreign request fails the test."""
    login = {"name": "esclusa_console", "value": Visitor.of(operator).cookie, "path": "/console"}
    signed_out.context.add_cookies([login | {"domain": "127.0.0.1"}])
    said, requested = [], []
    with listening(signed_out, "console", said), listening(signed_out, "request", requested):
        yield signed_out
    errors = [each.text for each in said if each.type == "error"]
    assert [error for error in errors if "status of 409" not in error] == []
    assert all(each.url.startswith(f"{served.url}/console") for each in requested)
