"""The drills prove something only if their check can fail."""

from dataclasses import replace

import pytest

from tests.drills.ledger import POLICY, SEATS, Answer, Ledger, Write
from tests.support.api import unique
from tests.support.gateway import running, sql


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    with running(f"sqlite:///{tmp_path_factory.mktemp('store')}/esclusa.db", POLICY) as gateway:
        yield gateway


@pytest.fixture
def ledger(honest):
    """All of one tenant's writes, with their true answers."""
    ledger = Ledger(unique("drill"))
    for write in (Write.numbered(ledger.drill, n) for n in range(24)):
        ledger.answers.append(Answer(write, write.send(honest.api).json()["decision"]))
    assert len(ledger.granted) == SEATS
    assert ledger.breaches(honest.database) == {}
    return ledger


@pytest.mark.parametrize(
    ("n", "breach"), [(1, "allowed twice"), (3, "forbidden but allowed"), (22, "over budget")]
)
def test_a_wrong_allow_is_found(honest, ledger, n, breach):
    ledger.answers[n] = replace(ledger.answers[n], decision="allow")

    assert breach in ledger.breaches(honest.database)


def test_an_answer_that_the_store_lacks_is_found(honest, ledger):
    ledger.answers.append(Answer(Write.numbered(ledger.drill, 24), "deny"))

    assert list(ledger.breaches(honest.database)) == ["lost"]


def test_a_decision_that_nobody_heard_is_found(honest, ledger):
    ledger.answers.pop()

    assert list(ledger.breaches(honest.database)) == ["stored but never answered"]


def test_a_crash_of_a_handler_is_found(honest, ledger):
    ledger.setbacks += [None, 503, 500]

    assert ledger.breaches(honest.database) == {"refused without a 503": [500]}


def test_damage_to_the_store_is_found(sqlite):
    with running(sqlite, POLICY) as gateway:
        Write.numbered("earlier", 0).send(gateway.api).raise_for_status()
    sql(sqlite, "DELETE FROM events WHERE type = 'proposal.checked'")

    assert list(Ledger("drill").breaches(sqlite)) == ["damage"]
