"""What a user wrote against the first release still finds every name that it uses."""

from pathlib import Path

from tests.upgrade.installation import FORMAT_1, TODAY
from tests.upgrade.probe import python_names
from tests.upgrade.surface import breaks, policy_keys, probed


def released(name):
    lines = set((FORMAT_1 / name).read_text().splitlines())
    assert lines
    return lines


def test_every_command_flag_and_setting_is_still_offered():
    assert breaks(released("commands.txt"), probed(TODAY, "commands")) == []


def test_every_manifest_key_scenario_key_and_rego_input_field_is_still_offered():
    schemas = Path(__file__).parents[2] / "schemas"
    assert breaks(released("policy_keys.txt"), policy_keys(schemas)) == []


def test_the_client_and_the_adapters_take_the_same_arguments():
    assert breaks(released("python.txt"), set(python_names())) == []


def test_the_client_program_runs():
    assert "4 passed" in TODAY.run_program(FORMAT_1)
