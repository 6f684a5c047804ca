import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from control_plane.domain.errors import Malformed, Mistake
from control_plane.policy.recordings import json_stream
from control_plane.policy.recordings.conversations import conversations_in, read_files
from control_plane.policy.recordings.turns import Called, Returned, Said, transcript_of
from tests.support.recordings import FORMATS, written

HELLO = [{"role": "user", "content": "Héllo [1]"}, {"role": "assistant", "content": "Hi"}]
CHATS = [{"id": name, "messages": HELLO} for name in "abc"]
LINES = [json.dumps(chat) for chat in CHATS]


def brief(messages):
    def of(turn):
        if isinstance(turn, Called):
            sent = turn.arguments
            return turn.name, json.loads(sent) if isinstance(sent, str) else sent
        return (turn.role, turn.text) if isinstance(turn, Said) else (turn.call.name, turn.output)

    return [of(turn) for turn in transcript_of(messages).turns]


def calling(*named):
    calls = [{"id": id, "function": {"name": name, "arguments": "{}"}} for id, name in named]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def read(text):
    items = conversations_in("f", io.StringIO(text))
    return [str(item) if isinstance(item, Mistake) else (item.id, item.line) for item in items]


@pytest.fixture(autouse=True)
def _read_a_few_characters_at_a_time(monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 3)


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_turns(form):
    calls = [{"name": name, "arguments": {"n": 1}, "result": name * 2} for name in "ab"]
    messages = [HELLO[0], {"role": "assistant", "content": "Wait.", "calls": calls}, HELLO[1]]
    system = {"role": "developer", "content": "Be kind."}
    assert brief([system, *written(form, messages)]) == [
        *[("user", "Héllo [1]"), ("assistant", "Wait.")],
        *[("a", {"n": 1}), ("b", {"n": 1}), ("a", "aa"), ("b", "bb")],
        ("assistant", "Hi"),
    ]


@pytest.mark.parametrize(
    ("calls", "results", "answered"),
    [
        ([("1", "a"), ("1", "b")], [{"tool_call_id": "1"}] * 3, "ab"),
        ([("1", "a"), (2, "b")], [{"tool_call_id": "2"}, {"tool_call_id": "9"}], "b"),
        ([(None, "a"), ("", "b")], [{}, {"tool_call_id": "9"}], "ab"),
        ([(None, "a"), (None, "b")], [{"name": "b"}, {"name": "b"}, {"name": "a"}], "ba"),
        ([("1", "a"), ("2", "b")], [{}, {}], "ab"),
    ],
)
def test_a_result_goes_to_the_oldest_open_call_that_fits(calls, results, answered):
    read = transcript_of([calling(*calls), *({"role": "tool"} | result for result in results)])
    assert "".join(t.call.name for t in read.turns if isinstance(t, Returned)) == answered
    assert read.passed_over.total() == len(results) - len(answered)
    assert len({turn.id for turn in read.turns if isinstance(turn, Called) and turn.id}) == 2


def test_only_what_a_person_sent_is_the_users_word():
    result = {"type": "tool_result", "tool_use_id": "1", "content": "yes"}
    picture = {"type": "image", "source": {}}
    contents = [[result], [result, {"type": "text", "text": "No."}], [picture]]
    users = [{"role": "user", "content": content} for content in contents]
    assert brief([calling(("1", "a"), ("1", "b")), *users])[2:] == [
        *[("a", "yes"), ("b", "yes")],
        *[("user", "No."), ("user", "")],
    ]


def test_the_rarer_shapes_of_calls_and_words_are_read():
    listing = [{"type": "file", "name": "a.txt"}]
    messages = [
        {"role": "assistant", "function_call": {"name": "ls", "arguments": "{}"}},
        {"role": "function", "name": "ls", "content": listing},
        {"type": "custom_tool_call", "call_id": "1", "name": "sql", "input": "SELECT 1"},
        {"type": "custom_tool_call_output", "call_id": "1", "output": "1"},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, "One."]},
        {"role": "assistant", "content": None, "refusal": "No."},
        {"type": "web_search_call", "id": "ws_1"},
    ]
    assert brief(messages) == [
        *[("ls", {}), ("ls", listing), ("sql", {"input": "SELECT 1"}), ("sql", "1")],
        *[("assistant", "One."), ("assistant", "No.")],
    ]
    assert transcript_of(messages).passed_over == {"of the type web_search_call": 1}


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "model", "parts": []}, "the role 'model' is none of"),
        ({"type": "ai", "content": "Hi"}, "it has no role"),
        ({"role": "assistant", "toolCalls": [{}]}, "keeps calls under toolCalls"),
        ({"role": "assistant", "content": [{"toolUse": {}}]}, "a part with a type"),
        ({"role": "assistant", "tool_calls": [{"function": {}}]}, "a call has no name"),
    ],
)
def test_another_format_is_refused_and_not_taken_for_a_chat_without_calls(message, cause):
    with pytest.raises(Malformed, match=rf"messages\[1\]: .*{cause}"):
        transcript_of([HELLO[0], message])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n\n".join(LINES), [("a", 1), ("b", 3), ("c", 5)]),
        (json.dumps(CHATS), [("a", 1), ("b", 1), ("c", 1)]),
        (json.dumps(CHATS, indent=2), [("a", 2), ("b", 15), ("c", 28)]),
        ("\n".join(json.dumps(c, indent=2) for c in CHATS), [("a", 1), ("b", 14), ("c", 27)]),
        (json.dumps(HELLO, indent=2), [("f#1", 1)]),
        (json.dumps([HELLO, HELLO]), [("f#1", 1), ("f#2", 1)]),
        (f"{json.dumps(HELLO)}\n[]\n{json.dumps(HELLO)}", [("f#1", 1), ("f#2", 3)]),
        ("\n".join(map(json.dumps, HELLO)), [("f#1", 1)]),
        ("\n".join(json.dumps(HELLO[0] | {"session_id": s}) for s in "xxy"), [("x", 1), ("y", 3)]),
        (json.dumps({"id": 7, "input": "Hello", "output": HELLO[1:]}), [("7", 1)]),
        (json.dumps({"gen_ai.input.messages": json.dumps(HELLO)}), [("f#1", 1)]),
    ],
)
def test_conversations_are_found_however_the_file_is_laid_out(text, expected):
    assert read(text) == expected


def test_a_line_cut_off_anywhere_costs_that_line_alone():
    for end in range(1, len(LINES[0])):
        error, *rest = read("\n".join([LINES[0][:end], *LINES[1:]]))
        assert error.startswith("f:1: This is not valid JSON")
        assert rest == [("b", 2), ("c", 3)]


@pytest.mark.parametrize("damage", ['"id": b', '"id": "b", "id": "x"', '"id": "\udce9"'])
def test_a_broken_item_of_an_array_costs_that_item_alone(damage):
    first, error, last = read(json.dumps(CHATS, indent=2).replace('"id": "b"', damage))
    assert (first, error[:6], last) == (("a", 2), "f:15: ", ("c", 28))


def test_an_array_that_was_cut_off_says_so():
    assert read(json.dumps(CHATS)[:-1])[-1] == "f:1: The file ends before its array does."
    assert read(json.dumps(CHATS)[:-9])[-1].endswith("Nothing after it could be read.")


def test_a_value_past_a_limit_is_refused_and_the_rest_go_on(monkeypatch):
    monkeypatch.setattr(json_stream, "LONGEST_VALUE", 1000)
    deep, long = "[" * 200 + "]" * 200, json.dumps("x" * 2**20)
    lines = [f'{{"messages": [], "extra": {value}}}' for value in (deep, long)]
    too_deep, too_long, last = read("\n".join([*lines, LINES[0]]))
    assert ("levels deep" in too_deep, "longer than" in too_long, last) == (True, True, ("a", 3))


def test_the_file_is_read_no_further_than_it_has_to_be():
    file = io.StringIO(text := json.dumps(CHATS * 10_000))
    assert next(conversations_in("f", file)).id == "a"
    assert file.tell() < len(text) / 10


def test_a_file_from_windows_reads_the_same(tmp_path):
    text = json.dumps(CHATS[0], ensure_ascii=False) + "\r\n"
    (file := tmp_path / "f").write_bytes(text.encode("utf-8-sig") * 2 + text.encode("cp1252"))
    first, second, error = read_files([file])
    assert first.transcript == second.transcript == transcript_of(HELLO)
    assert (error.line, error.message) == (3, "This is not UTF-8. Save the file as UTF-8.")


KEYS = "role type content parts messages tool_calls function name id text input output refusal"
WORDS = "user assistant tool text tool_use tool_result tool_call function_call custom image"
ANYTHING = st.recursive(
    st.none() | st.integers(0, 1) | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
)


@settings(
    max_examples=100, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
@given(st.dictionaries(st.sampled_from(KEYS.split()), ANYTHING), st.sampled_from(WORDS.split()))
def test_any_message_is_read_or_named(fields, role):
    [item] = read(json.dumps([HELLO[0], {"role": role} | fields]))
    assert item == ("f#1", 1) or item.startswith("f:1: messages[1]: ")
