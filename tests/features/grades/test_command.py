from decimal import Decimal

import pytest

from esclusa import Esclusa
from tests.support.api import ADMIN_KEY, Api


@pytest.fixture
def api(served):
    return Api(served.http)


def test_grades_from_the_client_and_the_command_are_in_the_story(served, esclusa, api):
    with Esclusa(served.url, ADMIN_KEY) as client:
        run = client.run(user="u", tenant=api.tenant, agent="support")
        run.check_call("search_web", {}, call_id="c1")
        run.grade("score", Decimal("0.5"), comment="Slow.")
    esclusa("grades", "add", run.id, "score", "-1")
    esclusa("grades", "add", run.id, "ruling", "yes", "--call", "c1")

    story = esclusa("runs", "show", run.id)
    for expected in ("score: 0.5", "does not stand", "Slow.", "score: -1", "ruling for c1: true"):
        assert expected in story
    assert run.id in esclusa("runs", "list", "--grade", "score", "--grade-max", "-1")


def test_a_file_with_a_bad_row_imports_nothing(esclusa, run, tmp_path):
    run.step()
    file, rows = tmp_path / "grades.csv", [f"{run.id},n{n},1" for n in range(501)]
    file.write_text("\n".join(["runId,name,value", *rows, "nobody,ok,1", f"{run.id},ok,maybe"]))
    complaint = esclusa.fails("grades", "import", file)
    assert f"{file}:503: There is no run nobody." in complaint
    assert f"{file}:504: 'maybe' is no grade" in complaint
    assert run.trace()["grades"] == []

    file.write_text("\n".join(["runId,name,value", *rows]))
    assert esclusa("grades", "import", file) == "Imported 501 grades.\n"
    assert len(run.trace()["grades"]) == 501
