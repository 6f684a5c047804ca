import json
import os
import re
import shutil
import signal
import subprocess
import sys
from codecs import BOM_UTF8
from types import SimpleNamespace

import pytest

from control_plane.features.seals import command as seals
from tests.support.api import ADMIN_KEY, Api
from tests.support.command import Esclusa
from tests.support.gateway import POLICY, sql
from tests.support.processes import Served, free_port


def keygen():
    printed = Esclusa()("seals", "keygen")
    return re.search(r"^ESCLUSA_SEAL_KEY=(\S+)$", printed, re.MULTILINE)[1], printed.split()[-1]


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    """A stopped gateway's store: three runs, each under a seal of its own."""
    folder, (secret, public) = tmp_path_factory.mktemp("sealed"), keygen()
    served = Served(f"sqlite:///{folder}/esclusa.db", POLICY, env={"ESCLUSA_SEAL_KEY": secret})
    with served, pytest.MonkeyPatch.context() as patch:
        esclusa = Esclusa(ESCLUSA_URL=served.url, ESCLUSA_KEY=ADMIN_KEY)
        api = Api(served.http, tenant="acme")
        for run_id in ("r1", "r2", "r3"):
            api.run(runId=run_id).call("get_order", order_id="A-1")
            esclusa("seals", "now")
        patch.setattr(seals, "_PAGE", 2)
        esclusa("seals", "export", "-o", folder / "seals.jsonl")
        assert len((folder / "seals.jsonl").read_text().splitlines()) >= 3
    return SimpleNamespace(folder=folder, secret=secret, public=public)


@pytest.fixture
def copy(sealed, tmp_path):
    shutil.copytree(sealed.folder, tmp_path, dirs_exist_ok=True)
    return tmp_path / "seals.jsonl"


@pytest.fixture
def local(copy, sqlite):
    return Esclusa(ESCLUSA_DATABASE=sqlite)


def cannot_verify(esclusa, *options):
    result = esclusa.invoke("verify", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def test_a_sound_store_says_what_was_proved(local, sealed, copy):
    result = local.invoke("verify", "--public-key", sealed.public, "--seals", copy)
    assert (result.exit_code, result.stderr[:10]) == (0, "Verifying:")
    for proof in ("Every event.", f"trusted key: {sealed.public}", "Every exported seal"):
        assert proof in result.stdout


def test_a_sound_store_says_what_was_not_proved(local, sqlite):
    sql(sqlite, "DELETE FROM seals WHERE last_position = (SELECT max(last_position) FROM seals)")
    told = local("verify")
    for caveat in ("could have been rewritten", "NOT checked", "Without --seals"):
        assert caveat in told


def test_the_seal_key_is_trusted_and_a_strangers_seals_are_damage(local, sealed):
    own = local.using(ESCLUSA_SEAL_KEY=sealed.secret).json("verify")
    assert (own["trustedKeys"], own["damage"]) == ([sealed.public], [])
    rotated = local.using(ESCLUSA_SEAL_KEY=keygen()[0])
    result = rotated.invoke("verify")
    assert (result.exit_code, "another key" in result.stdout) == (1, True)
    rotated("verify", "--public-key", keygen()[1], "--public-key", sealed.public)


def test_damage_is_named_by_tenant_and_run(local, sqlite):
    sql(sqlite, "DELETE FROM events WHERE run_id = 'r2' AND seq = 2")
    told, as_json = local.invoke("verify"), local.invoke("verify", "--json")
    assert (told.exit_code, as_json.exit_code) == (1, 1)
    assert re.search(r"^acme +r2 +\w", told.stdout, re.MULTILINE)
    assert json.loads(as_json.stdout)["damage"][0]["runId"] == "r2"


def test_removed_seals_are_admitted_and_an_exported_copy_catches_them(local, sqlite, copy):
    sql(sqlite, "DELETE FROM seals")
    assert re.search("Sealed +Nothing", local("verify"))
    assert local.invoke("verify", "--seals", copy).exit_code == 1


def test_a_seals_file_may_have_been_through_windows(local, copy):
    copy.write_bytes(BOM_UTF8 + copy.read_bytes().replace(b"\n", b"\r\n\r\n"))
    local("verify", "--seals", copy)
    copy.write_text(copy.read_text("utf-8-sig"), "utf-16")
    assert "not UTF-8" in cannot_verify(local, "--seals", copy)


@pytest.mark.parametrize("line", [b"{", b'{"statement": "", "signature": ""}'])
def test_a_bad_line_of_a_seals_file_is_named(local, copy, line):
    copy.write_bytes(copy.read_bytes().replace(b"\n", b"\n\n" + line + b"\n", 1))
    assert f"{copy}:3" in cannot_verify(local, "--seals", copy)


def test_a_mistaken_option_is_never_taken_for_damage_or_success(local, tmp_path):
    (empty := tmp_path / "empty").touch()
    nowhere = f"postgresql://esclusa@127.0.0.1:{free_port()}/esclusa"
    assert "no seals" in cannot_verify(local, "--seals", empty)
    assert "Cannot read" in cannot_verify(local, "--seals", tmp_path / "missing")
    assert "32 bytes" in cannot_verify(local, "--public-key", "abc")
    assert "ESCLUSA_SEAL_KEY" in cannot_verify(local.using(ESCLUSA_SEAL_KEY="abc"))
    assert "sqlite:///PATH" in cannot_verify(local, "--database", "")
    assert "never used" in cannot_verify(local, "--database", f"sqlite:///{empty}")
    assert "refused" in cannot_verify(local, "--database", nowhere)


@pytest.mark.parametrize("url", ["sqlite:///typo.db", "sqlite+pysqlite:///typo.db?timeout=1"])
def test_a_mistyped_path_leaves_no_file(offline, tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    assert str(tmp_path / "typo.db") in cannot_verify(offline, "--database", url)
    assert not list(tmp_path.iterdir())


def test_ctrl_c_stops_it_while_the_stores_thread_is_busy(copy, sqlite, tmp_path):
    os.mkfifo(pipe := tmp_path / "never-ends")
    command = [sys.executable, "-m", "control_plane", "verify", "--database", sqlite]
    process = subprocess.Popen([*command, "--seals", pipe], stderr=subprocess.PIPE)
    with process, pipe.open("wb", buffering=0) as feed:
        feed.write(copy.read_bytes())
        assert process.stderr.readline().startswith(b"Verifying")
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
