"""Every route and page. A new feature adds its own here, and its command in `cli/main.py`."""

from control_plane.console.routes import console_of
from control_plane.decide.routes import router as decide
from control_plane.features.approvals.pages import router as approvals_pages
from control_plane.features.approvals.routes import router as approvals
from control_plane.features.audit.routes import router as audit
from control_plane.features.budgets.routes import router as budgets
from control_plane.features.catalogue.routes import router as catalogue
from control_plane.features.claude_code.routes import router as claude_code
from control_plane.features.compare.pages import router as compare_pages
from control_plane.features.compare.routes import router as compare
from control_plane.features.documents.routes import router as documents
from control_plane.features.erasure.routes import router as erasure
from control_plane.features.feed.routes import router as feed
from control_plane.features.grades.routes import router as grades
from control_plane.features.health.routes import router as health
from control_plane.features.keys.pages import router as keys_pages
from control_plane.features.keys.routes import router as keys
from control_plane.features.memory.pages import router as memory_pages
from control_plane.features.memory.routes import router as memory
from control_plane.features.predictions.routes import router as predictions
from control_plane.features.prompts.pages import router as prompts_pages
from control_plane.features.prompts.routes import router as prompts
from control_plane.features.rules.pages import router as rules_pages
from control_plane.features.rules.routes import router as rules
from control_plane.features.runs.export_routes import router as export
from control_plane.features.runs.pages import router as runs_pages
from control_plane.features.runs.routes import router as runs
from control_plane.features.seals.routes import router as seals
from control_plane.features.search.routes import router as search
from control_plane.features.stats.pages import router as stats_pages
from control_plane.features.stats.routes import router as stats
from control_plane.features.switches.pages import router as switches_pages
from control_plane.features.switches.routes import router as switches
from control_plane.policy.pages import router as policy_pages
from control_plane.policy.routes import router as policy

ROUTERS = (
    *(decide, claude_code, catalogue, runs, approvals, keys, switches, budgets, policy),
    *(grades, predictions, rules, compare, prompts, documents, search),
    *(stats, audit, export, feed, seals, memory, erasure, health),
    console_of(
        *(keys_pages, stats_pages, runs_pages, approvals_pages),
        *(switches_pages, rules_pages, policy_pages, compare_pages, prompts_pages, memory_pages),
    ),
)
