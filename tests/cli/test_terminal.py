import re

import pytest

from control_plane.domain.visible import readable, visible

TRICKY = "[red]x[/] :smile: \x1b[2J\x9b\u202e\u200b\nforged"
SHOWN = r"[red]x[/] :smile: \x1b[2J\x9b\u202e\u200b\nforged"


def tags(word):
    return "".join(chr(0xE0000 + ord(letter)) for letter in f"{word}\x7f")


@pytest.mark.parametrize(
    "character", "\x00\x07\t\r\x7f\x85\xa0\xad\u034f\u2028\u2066\u2800\u3164\ufe0f\ud800\U000e0041"
)
def test_what_cannot_be_seen_is_spelled_out(character):
    assert re.fullmatch(r"a\\\w+b", visible(f"a{character}b"), re.ASCII)


@pytest.mark.parametrize(
    "emoji",
    ["❤\ufe0f", "1\ufe0f\u20e3", "👩🏽\u200d💻", "🏳\ufe0f\u200d🌈", f"🏴{tags('gbsct')}"],
)
def test_an_emoji_is_left_whole(emoji):
    assert visible(f"a{emoji}b") == f"a{emoji}b"


@pytest.mark.parametrize(
    "text",
    [
        "ac\u200dme",
        "1\u200d0",
        "1\ufe0f0",
        "❤\ufe0f\ufe0f",
        "👍\u200d",
        "👍\ufe01",
        "א\u200f",
        f"🏴{tags('pay')}",
    ],
)
def test_nothing_hides_behind_an_emoji_or_in_a_word(text):
    assert ("\\" in visible(text), "\\" in readable(text)) == (True, True)


@pytest.mark.parametrize("text", ["20\xa0€", "Oui\u202f!", "می\u200cشود", "क्\u200dष"])
def test_what_writing_needs_is_kept_in_prose_and_spelled_out_in_a_value(text):
    assert (readable(text), "\\" in visible(text)) == (text, True)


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
