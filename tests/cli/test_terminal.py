import re

import pytest

from control_plane.domain.visible import visible

TRICKY = "[red]x[/] :smile: \x1b[2J\x9b\u202e\u200b\nforged"
SHOWN = r"[red]x[/] :smile: \x1b[2J\x9b\u202e\u200b\nforged"


@pytest.mark.parametrize(
    "character", "\x00\x07\t\r\x7f\x85\xa0\xad\u034f\u2028\u2066\u2800\u3164\ufe0f\ud800\U000e0041"
)
def test_what_cannot_be_seen_is_spelled_out(character):
    assert re.fullmatch(r"a\\\w+b", visible(f"a{character}b"), re.ASCII)


def test_every_language_is_left_alone():
    text = "Ñandú e\u0301 返金 استرداد 👍 C:\\temp"
    assert visible(text) == text


@pytest.mark.parametrize("terminal", [{}, {"TTY_COMPATIBLE": "1", "COLUMNS": "200"}])
def test_users_text_stays_text_in_every_view(esclusa, api, terminal):
    esclusa = esclusa.using(**terminal)
    run = api.run(goal=TRICKY)
    run.step(userMessages=[TRICKY])
    approval_id = run.call("wire_money", **{TRICKY: TRICKY})["approval"]["id"]
    api.switch("tool", "shell", reason=TRICKY)
    views = [
        esclusa("runs", "list", "--tenant", api.tenant),
        esclusa("runs", "show", run.id),
        esclusa("approvals", "show", approval_id),
        esclusa("switch", "list", "--tenant", api.tenant),
    ]
    assert all(SHOWN in view for view in views)
    views += [esclusa("runs", "show", run.id, "--json"), esclusa.fails("runs", "show", TRICKY)]
    assert not re.search("\x1b\\[2J|[\x9b\u202e\u200b]|\nforged", "".join(views))


def test_a_narrow_terminal_loses_nothing_of_an_action(esclusa, run):
    approval_id = run.call("wire_money", account="Z" * 300)["approval"]["id"]
    narrow = esclusa.using(TTY_COMPATIBLE="1", COLUMNS="40")
    lines = narrow("approvals", "show", approval_id).splitlines()
    assert "Z" * 300 in "".join(line.strip() for line in lines)
