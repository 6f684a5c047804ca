"""The console's sections, and the pages that each has as tabs."""

from typing import Literal, NamedTuple


class Tab(NamedTuple):
    name: str
    path: str
    needs: Literal["audits", "reads_policy"] | None = None
    """What must hold of the visit, or the page would refuse it."""


SECTIONS = {
    "Overview": [Tab("Overview", "")],
    "Runs": [Tab("Runs", "/runs"), Tab("Memory", "/memory")],
    "Approvals": [Tab("Approvals", "/approvals")],
    "Switches": [Tab("Switches", "/switches")],
    "Policy": [
        Tab("Rules", "/rules"),
        Tab("On trial", "/trial"),
        Tab("Versions", "/policies", "reads_policy"),
    ],
    "Quality": [Tab("Grades", "/grades"), Tab("Prompts", "/prompts", "audits")],
}
