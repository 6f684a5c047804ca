import pytest

from control_plane.domain.decisions import Reason
from control_plane.features.approvals.wording import for_a_person

ASK = (
    "Ask the user for it, or look it up with a trusted tool; "
    "otherwise lead must approve this same call."
)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            f'to holds "(tool:c1)", which was seen only in untrusted content (tool:c1). {ASK}',
            'to holds "(tool:c1)", which was seen only in untrusted content '
            "(the result of search), so lead must approve.",
        ),
        (
            "It rests on tool:c1, which is not trusted. Send the same write again once they have.",
            "It rests on the result of search, which is not trusted.",
        ),
        ("A rule of the user's own says tool:c1.", "A rule of the user's own says tool:c1."),
    ],
)
def test_advice_for_the_model_goes_and_a_quoted_value_stays(message, shown):
    reason = Reason(policy="tool.any", code="held", effect="escalate", message=message)
    assert for_a_person(reason, {"tool:c1": "the result of search"}).message == shown
