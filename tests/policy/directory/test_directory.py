import pytest

from control_plane.domain.errors import BadPolicy
from control_plane.policy.directory.layout import MAX_BYTES
from control_plane.policy.directory.read import read_directory, shipped_rules

MANIFEST = b"agents:\n  support:\n"
RULE = b"package lib\n\nanswer := 42\n"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def test_rego_is_read_at_any_depth_and_other_files_are_left_alone(tmp_path):
    wanted = {"esclusa.yaml": MANIFEST, "a/b/c.rego": RULE, "data.json": b"{}"}
    others = {".git/x.rego": RULE, "._a.rego": b"\xff", "README.md": b"\xff", "tests/a.yaml": b""}
    files = read_directory(write(tmp_path, wanted | others))
    assert files.own == {name: content.decode() for name, content in wanted.items()}


def test_the_shipped_rules_come_without_their_tests():
    assert "tool/approval.rego" in shipped_rules()
    assert not [name for name in shipped_rules() if name.endswith("_test.rego")]


def test_a_bom_and_crlf_do_not_change_the_version(tmp_path):
    clean = {"esclusa.yaml": MANIFEST, "a.rego": RULE}
    windows = {name: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") for name, text in clean.items()}
    one, other = write(tmp_path / "clean", clean), write(tmp_path / "windows", windows)
    assert read_directory(one).version == read_directory(other).version


def test_a_kubernetes_config_map_is_read_once(tmp_path):
    write(tmp_path / "..2026_01_01", {"esclusa.yaml": MANIFEST, "rules/a.rego": RULE})
    (tmp_path / "..data").symlink_to("..2026_01_01")
    for name in ("esclusa.yaml", "rules"):
        (tmp_path / name).symlink_to(f"..data/{name}")
    assert set(read_directory(tmp_path).own) == {"esclusa.yaml", "rules/a.rego"}


def test_a_link_back_to_the_top_is_not_followed_for_ever(tmp_path):
    write(tmp_path, {"esclusa.yaml": MANIFEST})
    (tmp_path / "again").symlink_to(".")
    assert set(read_directory(tmp_path).own) == {"esclusa.yaml"}


def test_a_broken_link_is_not_skipped(tmp_path):
    write(tmp_path, {"esclusa.yaml": MANIFEST})
    (tmp_path / "a.rego").symlink_to("gone")
    with pytest.raises(BadPolicy, match=r"a\.rego: This cannot be read"):
        read_directory(tmp_path)


def test_a_missing_directory_or_manifest_points_to_init(tmp_path):
    for path in (tmp_path / "nowhere", tmp_path):
        with pytest.raises(BadPolicy, match="esclusa init"):
            read_directory(path)


def test_a_manifest_under_a_near_name_is_pointed_out(tmp_path):
    with pytest.raises(BadPolicy, match=r"^esclusa\.yml: .* must be named esclusa\.yaml"):
        read_directory(write(tmp_path, {"esclusa.yml": MANIFEST}))


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"data.yml": b""}, "data.yml: This file would not be read"),
        ({"limits/data.json": b""}, "limits/data.json: This file would not be read"),
        ({"a.rego.txt": RULE}, "a.rego.txt: This file would not be read. Take .txt off"),
        ({"a.scenario.yaml.txt": b""}, "a.scenario.yaml.txt: This file would not be read"),
        ({"a.rgo": RULE}, "a.rgo: This file would not be read"),
        ({"a.REGO": RULE}, "a.REGO: This file would not be read"),
        ({"data.yaml": b"", "data.json": b""}, "Keep one"),
        ({"a.rego": b"package a\n# caf\xe9\n"}, "a.rego:2: This is not UTF-8"),
        ({"data.json": b" " * MAX_BYTES}, "the limit is 16 MiB"),
    ],
)
def test_files_that_cannot_be_used_are_refused(tmp_path, files, error):
    with pytest.raises(BadPolicy, match=error):
        read_directory(write(tmp_path, {"esclusa.yaml": MANIFEST, **files}))
