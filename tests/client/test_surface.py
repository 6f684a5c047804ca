"""The client offers what the API takes, and what its own signatures name."""

import inspect
import pkgutil
import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest

import esclusa as client
from control_plane.domain import step as proposals


@pytest.mark.parametrize("privacy", ["internal", "personal"])
def test_a_memory_is_at_least_as_private_as_its_writer_says(served, key, privacy):
    with client.Esclusa(served.url, key) as esclusa:
        check = esclusa.run(user="u").check_memory("Likes tea.", privacy=privacy)
    assert check.classification.privacy == privacy


def test_every_field_of_a_proposal_can_be_given():
    for model, offered in [
        (proposals.MemoryWrite, inspect.signature(client.Run.check_memory).parameters),
        (proposals.ToolCall, inspect.signature(client.Run.check_call).parameters),
        (proposals.FinalAnswer, inspect.signature(client.Run.check_answer).parameters),
        (proposals.Usage, inspect.signature(client.Run.report_usage).parameters),
        (proposals.Retrieval, client.Source.__annotations__),
        (proposals.Citation, client.Citation.__annotations__),
    ]:
        assert model.model_fields.keys() <= offered.keys()


def test_the_client_offers_the_choices_that_the_api_takes():
    for theirs in (
        "memory_policy:Privacy",
        "decisions:Ending",
        "step:ResultStatus",
        "manifest:Route",
    ):
        ours = getattr(client, theirs.partition(":")[2])
        assert get_args(ours) == get_args(pkgutil.resolve_name(f"control_plane.domain.{theirs}"))


def test_the_first_names_are_the_same_objects():
    for first, today in [
        ("client:Esclusa", "esclusa:Esclusa"),
        ("client.errors:Denied", "esclusa:Denied"),
        ("integrations.pydantic_ai:Options", "esclusa.pydantic_ai:Options"),
    ]:
        assert pkgutil.resolve_name(f"control_plane.{first}") is pkgutil.resolve_name(today)


def test_both_distributions_have_one_version_and_the_same_adapters():
    gateway, light = (
        tomllib.loads((Path(__file__).parents[2] / folder / "pyproject.toml").read_text())[
            "project"
        ]
        for folder in (".", "clients/python")
    )
    assert light["version"] == gateway["version"]
    for extra, needs in light["optional-dependencies"].items():
        assert needs == gateway["optional-dependencies"][extra]


def test_every_type_that_a_signature_names_can_be_imported():
    methods = [
        method
        for shape in (client.Esclusa, client.Run, client.AsyncEsclusa, client.AsyncRun)
        for name, method in inspect.getmembers(shape)
        if callable(method) and not name.startswith("_")
    ]
    written = (inspect.getsource(method).split(":\n")[0] for method in methods)
    named = {name for text in written for name in re.findall(r"\b[A-Z][a-z]\w+", text)}
    standard = {"Any", "Awaitable", "Callable", "Coroutine", "Decimal", "Iterable", "Sequence"}
    standard |= {"AsyncIterator", "Iterator"}
    ours = named - standard - {"False", "None", "Unpack", "Exchange"}
    assert {"GrantedTool", "RunOptions"} <= ours
    assert ours | {"Identity"} <= vars(client).keys()
