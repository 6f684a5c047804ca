"""docs/runbook.md, run as it is written."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.api import ADMIN_KEY, Api, call, codes
from tests.support.gateway import running
from tests.support.processes import Served

ROOT = Path(__file__).parents[2]
RUNBOOK = (ROOT / "docs/runbook.md").read_text()


class Reader:
    """Types the runbook's commands in order, and expects the output that it shows."""

    def __init__(self, esclusa):
        self.esclusa = esclusa
        blocks = "".join(re.findall(r"```console\n(.*?)```", RUNBOOK, re.DOTALL))
        self.left = [entry.split("\n", 1) for entry in blocks.split("$ esclusa ")[1:]]

    def follows_through(self, last):
        while True:
            command, shown = self.left.pop(0)
            result = self.esclusa.invoke(*shlex.split(command))
            pattern = ".*".join(re.escape(timeless(part)) for part in shown.split("…"))
            assert result.exit_code == 0, result.output
            assert re.fullmatch(pattern, timeless(result.output)), f"{command}\n{result.output}"
            if command.startswith(last):
                return


def timeless(text):
    return " ".join(re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME", text).split())


def chat(api, run_id, order):
    run = api.run(runId=run_id, goal=f"Refund order {order}")
    return look_up(run, order, f"My order {order} arrived broken.")


def email(api, run_id, order):
    run = api.run(runId=run_id, goal=f"Answer an email about order {order}")
    return look_up(run, order, f"I still have no refund for {order}.")


def look_up(run, order, message):
    check = run.check(userMessages=[message], toolCalls=[call("get_order", "c1", order_id=order)])
    run.report(check, output={"total": 80})
    return run


def refund(run):
    return run.call("issue_refund", "c2", order_id="A-1", amount=80)


def refund_twice_yesterday(database):
    with running(database, ROOT / "examples/refunds") as gateway:
        gateway.clock.now = datetime.now(UTC) - timedelta(days=1, hours=1)
        api = Api(gateway.http, tenant="acme")
        for number, run in enumerate([chat(api, "chat-17", "A-1"), email(api, "email-31", "A-1")]):
            run.report(refund(run), output={"refund_id": f"R-{number + 1}"})
            run.answer("We refunded 80.")
        chat(api, "another-order", "B-7").call("issue_refund", order_id="B-7", amount=80)


def test_a_double_refund_is_found_explained_stopped_and_prevented(
    offline, sqlite, tmp_path, monkeypatch
):
    refund_twice_yesterday(sqlite)
    monkeypatch.chdir(tmp_path)
    with Served(sqlite) as served:
        api = Api(served.http, tenant="acme")
        reader = Reader(offline.using(ESCLUSA_URL=served.url, ESCLUSA_KEY=ADMIN_KEY))

        reader.follows_through("switch stop")
        assert codes(refund(chat(api, "chat-18", "A-1"))) == ["kill_switch"]

        reader.follows_through("switch lift")
        assert "Idempotency key: **none**" in (tmp_path / "email-31.md").read_text()

        keyed = json.loads(re.search(r"```json\n(.*?)```", RUNBOOK, re.DOTALL)[1])
        first = chat(api, "chat-19", "A-2").check(toolCalls=[keyed])
        second = email(api, "email-32", "A-2").check(toolCalls=[keyed])
        assert (first["decision"], codes(second)) == ("allow", ["duplicate_call"])
        assert second["original"]["runId"] == "chat-19"

        reader.follows_through("audit")
        assert reader.left == []
