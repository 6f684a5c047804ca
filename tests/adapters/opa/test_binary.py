import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from control_plane.adapters.opa import binary
from control_plane.adapters.opa.binary import find_opa
from control_plane.domain.errors import Unavailable


@pytest.fixture
def installs(monkeypatch, tmp_path):
    """Stands in for conda-forge, and lists what was asked of it."""
    asked = []

    async def link(spec, prefix):
        asked.append(spec)
        (prefix / "bin").mkdir(parents=True)
        await asyncio.sleep(0.05)
        (prefix / "bin" / "opa").write_text("whole")

    monkeypatch.setattr(binary, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(binary, "_solve_and_link", link)
    return asked


def test_a_configured_binary_is_used_only_if_it_can_be_run(tmp_path):
    path = tmp_path / "opa"
    path.touch()
    with pytest.raises(Unavailable, match=r"not an executable.*ESCLUSA_OPA_BINARY"):
        find_opa(path)
    path.chmod(0o755)
    assert find_opa(path) == path


def test_many_starts_at_once_install_once_and_say_so_once(installs, capsys):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: find_opa(None).read_text(), range(4)))
    assert found == ["whole"] * 4
    assert installs == ["opa==1.17.0"]
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_it_installs_from_inside_an_event_loop(installs):
    async def main():
        return find_opa(None)

    assert asyncio.run(main()).is_file()


def test_a_failed_install_names_the_way_out_and_is_never_used(installs, monkeypatch):
    async def break_off(spec, prefix):
        (prefix / "bin").mkdir(parents=True)
        (prefix / "bin" / "opa").write_text("half")
        raise RuntimeError("connection reset")

    with monkeypatch.context() as offline:
        offline.setattr(binary, "_solve_and_link", break_off)
        with pytest.raises(Unavailable, match=r"connection reset.*ESCLUSA_OPA_BINARY"):
            find_opa(None)
    assert find_opa(None).read_text() == "whole"
