import asyncio

import pytest

from control_plane.app import set_up
from control_plane.domain.errors import BadPolicy, Invalid
from control_plane.settings import Settings
from tests.support.gateway import POLICY, policy_directory, running


def start(database, directory, **settings):
    return asyncio.run(set_up(Settings(database=database, **settings), directory))


def test_the_first_admin_key_is_generated_once(database):
    assert start(database, POLICY).generated_key.startswith("esk_")
    assert start(database, None).generated_key is None


def test_a_restart_with_an_older_directory_does_not_undo_a_newer_deploy(database, tmp_path):
    older = start(database, POLICY).active_version
    newer = start(database, policy_directory(tmp_path / "p", "agents: {}")).active_version
    again = start(database, POLICY)
    assert (again.directory_version, again.active_version) == (older, newer)


def test_a_running_gateway_follows_the_active_version_at_its_next_step(database, tmp_path):
    with running(database) as gateway:
        run = gateway.api.run()
        assert run.step()["decision"] == "allow"
        deployed = gateway.deploy(policy_directory(tmp_path / "p", "agents: {}"))
        reply = run.step()
        assert (reply["policyVersion"], reply["decision"]) == (deployed.active_version, "deny")


def test_nothing_is_served_without_a_sound_policy(sqlite, tmp_path):
    with pytest.raises(BadPolicy, match=r"esclusa\.yaml:1: .*Did you mean agents"):
        start(sqlite, policy_directory(tmp_path / "p", "agnets: {}"))
    with pytest.raises(Invalid, match="no policy is active"):
        start(sqlite, None)
