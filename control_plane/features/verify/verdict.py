"""What verification found, and how much that proves."""

from control_plane.domain.model import Record
from control_plane.domain.words import counted
from control_plane.terminal.screen import Styled, fields, say, table
from trace_store.verify.findings import Damage


class Verdict(Record):
    events: int
    chains: int
    sealed_through: int
    damage: list[Damage]
    cut_short: bool
    """There was so much damage that the checks stopped."""
    trusted_keys: list[str]
    compared_with_export: bool


def print_verdict(verdict: Verdict) -> None:
    if verdict.damage:
        _print_damage(verdict)
        return
    checked = f"{counted(verdict.events, 'event')} in {counted(verdict.chains, 'chain')}"
    say(Styled("No damage found", "bold green"), f" in {checked}.")
    fields({"Sealed": _coverage(verdict)})
    if verdict.sealed_through:
        fields({"Key": _trust(verdict), "Copy": _copy(verdict)})


def _print_damage(verdict: Verdict) -> None:
    rows = ((each.tenant_id, _run(each), each.problem) for each in verdict.damage)
    table(("tenant", "run", "problem"), rows, empty="")
    more = " The checks stopped there, so there may be more." if verdict.cut_short else ""
    say()
    say(Styled("Damaged", "bold red"), f": {counted(len(verdict.damage), 'problem')} found.{more}")


def _run(damage: Damage) -> str | None:
    return "(admin log)" if damage.run_id == "" else damage.run_id


def _coverage(verdict: Verdict) -> str:
    if not verdict.sealed_through:
        return (
            "Nothing. Either no gateway has sealed this log, or the seals were removed. "
            "A history that was cut short or computed anew would not show."
        )
    if unsealed := verdict.events - verdict.sealed_through:
        return (
            f"{verdict.sealed_through:,} of {verdict.events:,} events. "
            f"The newest {unsealed:,} could have been rewritten without it showing."
        )
    return "Every event."


def _trust(verdict: Verdict) -> str:
    if verdict.trusted_keys:
        return f"Every seal was signed by a trusted key: {', '.join(verdict.trusted_keys)}"
    return (
        "The seals were NOT checked against a trusted key, so anyone could have made them. "
        "Give --public-key, or set ESCLUSA_SEAL_KEY."
    )


def _copy(verdict: Verdict) -> str:
    if verdict.compared_with_export:
        return "Every exported seal is still in the database. Later ones could be gone unseen."
    return "None given. Without --seals, the newest events could be gone along with their seals."
