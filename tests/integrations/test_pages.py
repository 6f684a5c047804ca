"""The examples in docs/integrations, run as they are written."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.integrations import models
from tests.integrations.shop import LOOK_UP, Script, refund

PAGES = {
    "langchain": models.for_langchain,
    "openai-agents": models.for_openai_agents,
    "pydantic-ai": models.for_pydantic_ai,
}


def examples(page):
    text = (Path(__file__).parents[2] / f"docs/integrations/{page}.md").read_text()
    return re.findall(r"```python\n(.*?)```", text, re.S)


@pytest.fixture(params=PAGES)
def page(request, shop, monkeypatch):
    """Supplies the module `shop`, which stands for the reader's own model and tools."""
    script = Script()
    script.turns = [LOOK_UP, refund(250), "Refunded."]
    tools = {tool.__name__: tool for tool in shop.tools}
    module = SimpleNamespace(model=PAGES[request.param](script), **tools)
    monkeypatch.setitem(sys.modules, "shop", module)
    return request.param


def test_the_example_pauses_and_resumes(page, environment, shop, decide, capsys):
    (start, resume), names = examples(page), {}
    exec(start, names)
    assert shop.refunds == []
    decide()
    exec(resume, names)
    assert (shop.refunds, capsys.readouterr().out.splitlines()[-1]) == ([250], "Refunded.")


def test_at_most_five_lines_are_added_to_an_agent_that_works_without_them(page, shop):
    lines = examples(page)[0].splitlines()
    original = [line for line in lines if not line.endswith("# added")]
    assert 0 < len(lines) - len(original) <= 5
    exec("\n".join(original), {})
    assert shop.refunds == [250]
