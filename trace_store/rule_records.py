"""Counting what each rule did, and what approvers and graders made of it."""

from collections import Counter, defaultdict

from sqlalchemy import case, func, select

from control_plane.domain.approvals import Approval
from control_plane.features.rules.model import RuleRecord
from control_plane.features.stats.model import Tally
from trace_store.grades import ruling_on
from trace_store.runs import Condition
from trace_store.stats import Scope
from trace_store.tables import approvals, checks, grades
from trace_store.tx import Tx

_SUBJECTS = 3
_RULE = (checks.c.policy, checks.c.code, checks.c.effect)
_CHECK = (checks.c.tenant_id, checks.c.run_id, checks.c.seq)

_Rule = tuple[str, ...]


def measure(tx: Tx, scope: Scope, include_own: bool) -> list[RuleRecord]:
    fired = [
        *scope.of(checks),
        checks.c.code != "approved",  # what an approval lifted stays as a flag of its policy
        (checks.c.boundary != "step") | (checks.c.effect == "flag"),  # its checks repeat a fault
    ]
    subjects, gradings = _subjects(tx, fired), _gradings(tx, fired, include_own)
    approved, rejected = _verdicts(tx, scope)
    records = []
    for rule, (count, run_count) in _firings(tx, fired).items():
        (graded, wrong), decided = gradings.get(rule, (0, 0)), approved[rule] + rejected[rule]
        records.append(
            RuleRecord(
                **dict(zip(("policy", "code", "effect"), rule, strict=True)),
                fired=count,
                runs=run_count,
                subjects=subjects[rule],
                approved=approved[rule],
                rejected=rejected[rule],
                override_rate=approved[rule] / decided if decided else None,
                graded=graded,
                wrong=wrong,
                false_hold_rate=wrong / graded if graded else None,
            )
        )
    return sorted(records, key=lambda record: (-record.fired, record.policy, record.code))


def _firings(tx: Tx, fired: list[Condition]) -> dict[_Rule, tuple[int, int]]:
    each = select(*_RULE, func.count(checks.c.seq.distinct()).label("fired")).where(*fired)
    *rule, count = each.group_by(*_RULE, checks.c.tenant_id, checks.c.run_id).subquery().c
    query = select(*rule, func.sum(count), func.count()).group_by(*rule)
    return {tuple(row[:3]): (int(row[3]), row[4]) for row in tx.all(query)}


def _subjects(tx: Tx, fired: list[Condition]) -> dict[_Rule, list[Tally]]:
    each = select(*_RULE, checks.c.subject, *_CHECK).where(*fired, checks.c.boundary != "step")
    *rule, subject = list(each.distinct().subquery().c)[:4]
    rank = func.row_number().over(partition_by=rule, order_by=(func.count().desc(), subject))
    ranked = select(*rule, subject, func.count().label("fired"), rank.label("rank"))
    top = ranked.group_by(*rule, subject).subquery()
    found: dict[_Rule, list[Tally]] = defaultdict(list)
    for row in tx.all(select(top).where(top.c.rank <= _SUBJECTS).order_by(top.c.rank)):
        found[tuple(row[:3])].append(Tally(name=row.subject, count=row.fired))
    return found


def _gradings(tx: Tx, fired: list[Condition], include_own: bool) -> dict[_Rule, tuple[int, int]]:
    """A grade is of the check's decision, so it counts for the rules that made that decision."""
    each = select(*_RULE, grades.c.value, *_CHECK).join_from(checks, grades, ruling_on(checks))
    each = each.where(*fired, checks.c.effect == checks.c.decision)
    each = each if include_own else each.where(grades.c.own == 0)
    *rule, value = list(each.distinct().subquery().c)[:4]
    query = select(*rule, func.count(), func.count(case((value == 0, 1)))).group_by(*rule)
    return {tuple(row[:3]): (row[3], row[4]) for row in tx.all(query)}


def _verdicts(tx: Tx, scope: Scope) -> tuple[Counter[_Rule], Counter[_Rule]]:
    """People decide these, so they are few enough to read one by one."""
    approved, rejected = Counter[_Rule](), Counter[_Rule]()
    decided = (*scope.of(approvals, "requested_at"), approvals.c.waited_ms.is_not(None))
    for row in tx.stream(select(approvals.c.state).where(*decided)):
        approval = Approval.model_validate_json(row.state)
        holds = (reason for reason in approval.reasons if reason.effect == "escalate")
        asking = {(r.policy, r.code, r.effect) for r in holds if r.role == approval.role}
        (rejected if approval.status == "rejected" else approved).update(asking)
    return approved, rejected
