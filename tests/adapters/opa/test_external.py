"""A real gateway and a real OPA server, which is configured as the docs say."""

import io
import json
import re
import subprocess
import tarfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import httpx2
import pytest

from control_plane.adapters.opa.archive import archive_of
from control_plane.adapters.opa.binary import find_opa
from tests.support.api import codes
from tests.support.gateway import POLICY, running
from tests.support.processes import Served, eventually, free_port

DOCS = Path(__file__).parents[3] / "docs/external-opa.md"
TOKEN = "opa-token"
THEIR_BUNDLE = {
    ".manifest": b'{"roots": ["system", "lib/theirs"]}',
    "authz.rego": f'package system.authz\nallow := input.identity == "{TOKEN}"'.encode(),
    "theirs.rego": b"package lib.theirs\nanswer := 42",
}
RULE = """\
package esclusa.rules.tool.mark

flag contains {"code": data.lib.mine.mark, "message": "Marked."}

deny contains {"code": "never", "message": "m"} if {
	input.call.arguments.order_id == "broken"
	1 / count([]) == 1
}
"""


def files_marked(mark, **data):
    """Each check is flagged with the mark of the version that really judged it."""
    return {
        "esclusa.yaml": (POLICY / "esclusa.yaml").read_text(),
        "mark.rego": RULE,
        "mine.rego": 'package lib.mine\nmark := data["la señal"]',
        "mine_test.rego": "package mine_test\ntest_marked if data.lib.mine.mark",
        "data.json": json.dumps({"la señal": mark} | data),
    }


def publish(api, mark):
    return api.ok("POST", "/admin/policies", {"files": files_marked(mark)})["version"]


def look_up(api, order_id="A-1"):
    return api.run().call("get_order", order_id=order_id)


class Alive(Served):
    def is_ready(self):
        super().is_ready()
        return self.status("/healthz") == 200

    def status(self, path):
        try:
            return self.http.get(path).status_code
        except httpx2.TransportError:
            return None


class Deployment:
    def __init__(self, gateway, address, folder):
        self.gateway, self.api, self.address, self.folder = gateway, gateway.api, address, folder
        self.key = self.api.with_key("auditor")

    @contextmanager
    def opa(self):
        config = textwrap.dedent(re.search(r"```yaml\n(.*?) *```", DOCS.read_text(), re.S)[1])
        (self.folder / "opa.yaml").write_text(config)
        (self.folder / "theirs.tar.gz").write_bytes(archive_of(THEIR_BUNDLE))
        command = "run --server --skip-version-check --log-level=error --config-file=opa.yaml"
        command += f" --authentication=token --authorization=basic --addr={self.address}"
        env = {"ESCLUSA_URL": self.gateway.url, "ESCLUSA_BUNDLE_KEY": self.key.key}
        arguments = [find_opa(None), *command.split(), "--bundle", "theirs.tar.gz"]
        with subprocess.Popen(arguments, cwd=self.folder, env=env) as process:
            try:
                eventually(lambda: self.gateway.status("/readyz") == 200)
                yield
            finally:
                process.kill()


@contextmanager
def deployed(database, folder, wait):
    address = f"127.0.0.1:{free_port()}"
    env = {
        "ESCLUSA_OPA_URL": f"http://{address}",
        "ESCLUSA_OPA_TOKEN": TOKEN,
        "ESCLUSA_OPA_WAIT_SECONDS": str(wait),
        "ESCLUSA_POLICY_SECONDS": "20",
        "ESCLUSA_STORE_SECONDS": "30",
    }
    with Alive(database, POLICY, env=env) as gateway:
        try:
            yield Deployment(gateway, address, folder)
        finally:
            gateway.process.kill()  # a graceful stop would sit out the last long poll


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    folder = tmp_path_factory.mktemp("external")
    with deployed(f"sqlite:///{folder}/esclusa.db", folder, wait=0.1) as deployment:
        yield deployment


def test_it_denies_and_is_not_ready_until_their_server_has_the_policy(impatient):
    publish(impatient.api, "first")
    assert impatient.gateway.status("/readyz") == 503
    assert codes(look_up(impatient.api)) == ["policy_error"]
    with impatient.opa():
        check = look_up(impatient.api)
        assert (check["decision"], codes(check, "flag")) == ("allow", ["first"])
        assert impatient.gateway.opa_processes() == []
    assert codes(look_up(impatient.api)) == ["policy_error"]


def test_their_other_bundles_live_beside_it(impatient):
    publish(impatient.api, "beside")
    with impatient.opa(), httpx2.Client(trust_env=False) as http:
        url = f"http://{impatient.address}/v1/data/lib"
        found = http.get(url, headers={"Authorization": f"Bearer {TOKEN}"}).json()["result"]
    assert found == {"mine": {"mark": "beside"}, "theirs": {"answer": 42}}


def test_a_rule_that_fails_there_is_named_by_its_own_file(impatient):
    publish(impatient.api, "failing")
    with impatient.opa():
        reasons = look_up(impatient.api, "broken")["reasons"]
    assert any("mark.rego:7: div" in reason["message"] for reason in reasons)


def test_a_server_that_is_stuck_on_an_old_version_decides_nothing(impatient):
    api = impatient.api
    old = publish(api, "old")
    with impatient.opa():
        api.ok("DELETE", f"/admin/keys/{impatient.key.key_id}")
        impatient.key = api.with_key("auditor")
        # The poll that was already open may still bring one version, but not two.
        versions = [old, publish(api, "newer")]
        publish(api, "newest")
        step = api.run().step(toolCalls=[{"name": "get_order", "arguments": {"order_id": "A-1"}}])
        assert impatient.gateway.status("/readyz") == 503
    assert step["decision"] == "deny"
    assert any(f"OPA holds {version}" in json.dumps(step) for version in versions)


def test_a_version_whose_data_opa_would_drop_is_not_activated(impatient):
    before = publish(impatient.api, "sound")
    files = files_marked("unsound", **{"kb/private": True})
    response = impatient.api.request("POST", "/admin/policies", {"files": files})
    assert "'kb/private' cannot be a bundle's root" in response.json()["detail"]
    assert impatient.api.ok("POST", "/admin/policies/active/activate")["version"] == before


def test_activation_under_load_drops_no_step_and_mixes_no_versions(postgres, tmp_path):
    def keep_asking():
        seen = set()
        while not done.is_set():
            step = api.run().step(toolCalls=[{"name": "get_order", "arguments": {"order_id": "1"}}])
            seen.add((step["decision"], step["policyVersion"], *codes(step["checks"][0], "flag")))
        return seen

    database = postgres.new_database()
    with deployed(database, tmp_path, wait=20) as deployment, ThreadPoolExecutor() as threads:
        api, done = deployment.api, Event()
        versions = {mark: publish(api, mark) for mark in "ab"}
        with deployment.opa():
            askers = [threads.submit(keep_asking) for _ in range(3)]
            try:
                for mark in "abab":
                    api.ok("POST", f"/admin/policies/{versions[mark]}/activate")
                    assert codes(look_up(api), "flag") == [mark]
            finally:
                done.set()
            seen = set().union(*(asker.result() for asker in askers))
    assert seen <= {("allow", version, mark) for mark, version in versions.items()}


def test_a_step_that_their_server_has_overtaken_starts_again(sqlite, tmp_path):
    def is_waiting():
        return re.search(r"^esclusa_queue_depth\S* 1", api.request("GET", "/metrics").text, re.M)

    with deployed(sqlite, tmp_path, wait=20) as deployment, ThreadPoolExecutor() as threads:
        api = deployment.api
        publish(api, "old")
        waiting = threads.submit(look_up, api)
        eventually(is_waiting)
        publish(api, "new")
        with deployment.opa():
            assert codes(waiting.result(), "flag") == ["new"]


def test_the_bundle_claims_only_what_it_holds_and_is_sent_once(sqlite):
    with running(sqlite) as gateway:
        api = gateway.api
        files = files_marked("m", limits={}) | {"more.rego": "package limits.more\nmost := 1"}
        version = api.ok("POST", "/admin/policies", {"files": files})["version"]
        first = api.with_key("auditor").request("GET", "/admin/bundle")
        held = {"If-None-Match": first.headers["ETag"]}
        assert api.request("GET", "/admin/bundle", headers=held).status_code == 304
        publish(api, "n")
        assert api.request("GET", "/admin/bundle", headers=held).status_code == 200
        for key in (api.with_key("agent"), api.with_key("auditor", tenantId="acme")):
            assert key.request("GET", "/admin/bundle").status_code == 403
    with tarfile.open(fileobj=io.BytesIO(first.content), mode="r:gz") as tar:
        manifest = json.load(tar.extractfile(".manifest"))
    assert manifest["revision"] == version
    assert manifest["roots"] == ["esclusa", "la señal", "lib/mine", "limits"]
