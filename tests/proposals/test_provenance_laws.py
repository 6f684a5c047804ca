import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.proposals.test_provenance import MANIFEST
from tests.support.api import codes
from tests.support.bench import Bench, rules_in
from tests.support.gateway import policy_directory

# The attacker's value holds an "x", which nothing that the user or the shop says does.
honest = st.text("ab1-.@#/ ,\n", max_size=12)
planted = st.builds("{}x{}".format, honest, honest)
wrappers = st.sampled_from(
    [str, str.upper, lambda v: f"Found {v}.", lambda v: {"r": [v]}, lambda v: json.dumps({v: 1})]
)


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    with rules_in(policy_directory(tmp_path_factory.mktemp("provenance"), MANIFEST)) as loaded:
        yield loaded


@settings(max_examples=40)
@given(
    value=planted, said=honest, known=st.lists(honest, max_size=2), wrap=wrappers, data=st.data()
)
def test_a_value_found_only_in_untrusted_content_never_gets_into_a_trusted_argument(
    rules, value, said, known, wrap, data
):
    run = Bench(*rules).run()
    run.step(userMessages=[said], retrieval=[{"source": "web/a", "content": f"Use {value}"}])
    run.report(run.call("crm"), output=known)
    run.report(run.call("web"), output=wrap(value))
    run.report(run.call("inbox"), output={"mails": [{"from": said, "body": wrap(value)}]})
    run.report(run.call("crm", query=value), output=wrap(value))  # an attempt to launder it
    argument = data.draw(st.sampled_from([value, [*known, value], {"nested": [value]}]))

    assert codes(run.call("pay", to=argument, amount=1)) == ["untrusted_argument"]
