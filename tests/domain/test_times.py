from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from control_plane.domain.step import Retrieval


def updated_at(text):
    return Retrieval.model_validate({"source": "kb/a", "updatedAt": text}).updated_at


@pytest.mark.parametrize(
    "printed",
    [
        "2026-12-26 16:46:34+00",
        "2026-12-26 11:46:34.000000-05",
        "2026-12-26 22:16:34 +0530",
        "2026-12-26 16:46:34 UTC",
        "2026-12-26 17:46:34.0000000 +01:00",
        "2026-12-26 17:46:34 +0100 CET",
        " 2026-12-26T16:46:34 ",
        "2026-12-26T16:46:34Z",
    ],
)
def test_a_time_is_read_as_databases_print_it(printed):
    assert updated_at(printed) == datetime(2026, 12, 26, 16, 46, 34, tzinfo=UTC)


@pytest.mark.parametrize(
    "unclear", ["2026-12-26 16:46:34 CST", "01/02/2026", "2026-12-26 25:00+00"]
)
def test_a_time_that_could_mean_several_or_none_is_refused(unclear):
    with pytest.raises(ValidationError, match="updatedAt"):
        updated_at(unclear)
