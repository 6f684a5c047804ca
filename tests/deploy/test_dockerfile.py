"""What can be known of the image without building it."""

import re

from tests.deploy.compose import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()
COPIED = [
    source
    for line in re.findall(r"^COPY (?!--from)(.+)", DOCKERFILE, re.MULTILINE)
    for source in line.split()[:-1]
]


def test_the_build_context_is_exactly_what_is_copied():
    let_in = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)

    assert sorted(let_in) == sorted(COPIED)
    assert [source for source in COPIED if not (ROOT / source).exists()] == []


def test_no_link_in_the_package_leads_out_of_the_build():
    copied = [(ROOT / source).resolve() for source in COPIED]
    targets = [path.resolve() for top in copied for path in top.rglob("*") if path.is_symlink()]

    assert targets
    assert [to for to in targets if not any(map(to.is_relative_to, copied))] == []


def test_the_gateway_does_not_run_as_root():
    last_stage = DOCKERFILE.rpartition("\nFROM ")[2]
    [user] = re.findall(r"^USER (\d+)", last_stage, re.MULTILINE)

    assert int(user) != 0
