"""The console in a real Chromium, against a real `esclusa serve`."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import TRIPWIRE
from tests.support.api import Api
from tests.support.gateway import POLICY, policy_directory
from tests.support.processes import Served

ONLY_LOOPBACK = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
]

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
        yield playwright.chromium.launch(executable_path=found, args=ONLY_LOOPBACK)


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    folder, manifest = tmp_path_factory.mktemp("console"), (POLICY / "esclusa.yaml").read_text()
    manifest = manifest.replace("  shell:\n", "  shell:\n    delegates: {agent: support}\n")
    policy = policy_directory(folder / "policy", manifest + TRIPWIRE, **WATCHERS)
    with Served(f"sqlite:///{folder}/esclusa.db", policy) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def operator(api):
    return api.with_key("admin", tenantId=api.tenant, approverRoles=["finance"])


@pytest.fixture
def page(browser, served, operator):
    """Signed in by keyboard. Any script error, broken policy or foreign request fails the test."""
    faults, requested = [], []
    with browser.new_context(base_url=served.url) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("request", lambda request: requested.append(request.url))
        page.goto("/console")
        page.get_by_label("Key").press_sequentially(f"{operator.key}\n")
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
        yield page
    assert [fault for fault in faults if "status of 409" not in str(fault)] == []
    assert all(url.startswith(f"{served.url}/console") for url in requested)
