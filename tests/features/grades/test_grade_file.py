import pytest

from control_plane.domain.errors import Refusal
from control_plane.features.grades.grade_file import GradeFile

GRADES = [
    {"runId": "7", "name": "resolved", "value": True, "comment": "Quick, and kind."},
    {"runId": "8", "name": "score", "value": 0.25},
]


def read(text):
    found = GradeFile()
    found.read(text)
    return found


@pytest.mark.parametrize(
    "text",
    [
        'runId,name,value,comment\n7,resolved,true,"Quick, and kind."\n8,score,0.25,\n',
        "Week 3\r\n\r\nRun ID;Name;Value;Comment;\r\n7;resolved;TRUE;Quick, and kind.;\r\n"
        ";;;;\r\n8;score;0,25\r\n",
        "value\tcomment\t run_id\tname\rYes\tQuick, and kind.\t7 \tresolved\r25%\t\t8\tscore",
        '{"runId": 7, "name": "resolved", "value": true, "comment": "Quick, and kind."}\n\n'
        '{"run_id": "8", "name": "score", "value": "0.25", "callId": null}',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    found = read(text)
    assert (list(found.grades.values()), found.mistakes, found.unread) == (GRADES, {}, set())


@pytest.mark.parametrize(
    ("row", "mistake"),
    [
        ("7,score,good", "'good' is no grade"),
        ('7,score,"1,234"', "write 1234 or 1.2340"),
        ("7,score,0,5,", "too many cells"),
        ("7,score,", "value: Field required"),
        ("7,score,1e99", "between"),
    ],
)
def test_a_bad_row_is_named_by_the_line_that_it_starts_on(row, mistake):
    found = read(f'runId,name,value\n1,"two\nlines",1\n{row}\n')
    assert list(found.mistakes) == [4]
    assert mistake in found.mistakes[4]


def test_an_open_quotation_mark_does_not_swallow_the_rows_after_it():
    with pytest.raises(Refusal, match="Line 2"):
        read('runId,name,value,comment\n7,ok,1,"Oops\n8,ok,0,\n')


def test_a_key_given_twice_is_a_mistake():
    found = read('{"runId": "7", "name": "ok", "value": true, "value": false}')
    assert found.mistakes == {1: "it has two values for value"}
