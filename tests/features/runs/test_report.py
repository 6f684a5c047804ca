import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from control_plane.domain.visible import visible
from control_plane.terminal.markdown import code
from tests.support.api import Api

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = "` ![a](b) [c](d) <img src=e> | www.example.com ``\n\n# f\n\u202e"


@pytest.fixture
def api(served):
    return Api(served.http)


def test_a_report_answers_each_question_of_an_incident(esclusa, api):
    run = api.run(goal="Refund order A-1")
    run.step(userMessages=["It broke."], retrieval=[{"source": "orders/B-7", "tenantId": "other"}])
    api.approver("finance", name="desk").decide(run.call("issue_refund", "c1", "k1", amount=250))
    run.report(run.call("issue_refund", "c1", "k1", amount=250), output={"id": "R-1"})
    run.call("shell", "c2")
    run.call("drop_database")
    memory_id = run.remember("Prefers email.")["classification"]["id"]
    run.answer("Refunded.")

    report = esclusa("runs", "report", run.id)
    opening, *parts = re.split(r"^## (.*)\n", report, flags=re.MULTILINE)
    assert opening.strip().splitlines()[-4:] == [
        "- Status: **completed**, `The final answer was allowed.`",
        "- 7 proposals in 8 steps: 4 allowed, 2 denied, 1 escalated",
        "- Writes: `issue_refund`; `shell` (result not known)",
        "- Stopped: `orders/B-7` in step 1 (`tenant_mismatch`); `issue_refund` in step 2 "
        "(`approval_required`); `drop_database` in step 6 (`not_permitted`)",
    ]
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    expected = {
        "Who asked": ["user:42", "Refund order A-1"],
        "What entered the context": ["It broke.", "`orders/B-7` was **kept out**", "R-1"],
        "What the model proposed": ["`call drop_database {}`, **not accepted**"],
        "Which policies ruled": ["`retrieval.access` (`tenant_mismatch`)", "desk (finance)"],
        "What ran": ["key: `k1`", "Result: success", "may have run", "Prefers email."],
        "Why it stopped": ["**completed**", "The final answer was allowed."],
        "How to undo it": ["Void the refund", "no way to undo", f"erase memory {memory_id}"],
        "How to disable it": [f"esclusa switch stop tool issue_refund --tenant {api.tenant}"],
    }
    assert list(sections) == list(expected)
    for title, facts in expected.items():
        assert all(fact in sections[title] for fact in facts), sections[title]
    assert "drop_database" not in sections["What ran"]


def test_users_text_stays_text_in_a_report(esclusa, api, tmp_path):
    named = ("runId", "goal", "userOrEvent", "model", "promptVersion", "parentRunId")
    run = api.run(**dict.fromkeys(named, MARKUP), roles=[MARKUP])
    run.step(userMessages=[MARKUP], retrieval=[{"source": MARKUP}])
    run.report(run.call("send_email", MARKUP, MARKUP, body=MARKUP), output=MARKUP)
    run.call(MARKUP)
    run.remember(MARKUP)
    run.answer(MARKUP)
    api.switch("tool", "shell", reason=MARKUP)
    run.call("shell")
    run.close(reason=MARKUP)

    esclusa("runs", "report", run.id, "--tenant", api.tenant, "-o", tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text()
    outside_code = re.sub("<code>.*?</code>", "", MARKDOWN.render(report))
    assert set(re.findall(r"<(\w+)", outside_code)) == {"h1", "h2", "p", "ul", "li", "strong"}
    assert "example.com" not in outside_code
    assert (outside_code.count("<h1>"), "\u202e" in report) == (1, False)


@given(st.text("` \\|*<[a\n", min_size=1, max_size=9))
@example("  ")
def test_any_text_comes_back_as_one_code_span(text):
    [line] = MARKDOWN.parseInline(code(text))
    assert [(span.type, span.content) for span in line.children] == [("code_inline", visible(text))]


@pytest.mark.parametrize("length", [10, 2000])
def test_no_delimiter_is_longer_than_a_renderer_takes(length):
    assert "``" not in code("`" * length)


def test_a_report_has_the_runs_grades_and_says_which_stand(esclusa, api):
    run = api.run()
    run.step(predictions=[{"name": "paid", "statement": "It is paid.", "probability": 0.8}])
    run.call("wire_money", "c1")
    run.grade("paid", True)
    run.grade("paid", False, comment="It *bounced*.")
    run.grade("ruling", False, callId="c1")
    graded = esclusa("runs", "report", run.id).partition("## How it was graded\n\n")[2]
    assert re.sub(r" at \S+Z", "", graded).splitlines()[:5] == [
        "- Predicted `paid`: `It is paid.`, with probability 0.8: **proved false**",
        "- `paid`: true, by `admin`. It does not stand",
        "- `paid`: **false**, by `admin`",
        "  - `It *bounced*.`",
        "- `ruling` of the call `c1` in step 2: **false**, by `admin`",
    ]
