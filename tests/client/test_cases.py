"""Both clients pass the cases in cases.yaml."""

import json
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from esclusa import Esclusa, NoEffect
from tests.client.network import network_to

HERE = Path(__file__).parent
CASES = YAML(typ="safe").load(HERE / "cases.yaml")


class Error(Exception):
    pass


class Python:
    """clients/typescript/test/cases.ts is its twin."""

    def connect(self, url, key, **options):
        self.run, self.ran = Esclusa(url, key, **options).run("r", user="u"), 0

    def take(self, step):
        @self.run.tool(wait=step.get("wait", 0))
        def issue_refund(order_id, amount):
            self.ran += 1
            if "throws" in step:
                raise {"Error": Error, "NoEffect": NoEffect}[step["throws"]]("No bank.")
            return "Paid.".ljust(step.get("pads", 0))

        try:
            if "answer" in step:
                self.run.check_answer(step["answer"])
            else:
                assert issue_refund("A-1", step["refund"]).strip() == "Paid."
        except Exception as error:
            return {"gives": type(error).__name__, "saying": str(error), "ran": self.ran}
        return {"gives": "ok", "saying": "", "ran": self.ran}


class TypeScript:
    def __init__(self, process):
        self.process = process

    def connect(self, url, key, **options):
        self.take({"connect": {"url": url, "key": key, **options}})

    def take(self, step):
        print(json.dumps(step), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@pytest.fixture(scope="module")
def python():
    return Python()


@pytest.fixture(scope="module")
def typescript():
    command = ["node", HERE.parents[1] / "clients/typescript/test/cases.ts"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:
        yield TypeScript(node)


@pytest.mark.parametrize("language", ["python", "typescript"])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_client_passes(request, api, key, language, case):
    client = request.getfixturevalue(language)
    with network_to(api) as network:
        client.connect(network.url, key, **case.get("client", {}))
        for step in case["steps"]:
            network.faults += step.get("network", [])
            outcome = client.take(step)
            assert (outcome["gives"], network.faults) == (step["gives"], []), outcome
            assert step.get("saying", "") in outcome["saying"]
            assert key not in outcome["saying"]
    calls = api.request("GET", "/runs/r", tenantId=api.tenant).json().get("toolCalls", [])
    spent = sum(b["used"] for b in api.items("/admin/budgets") if b["counter"] == "refunded")
    assert (outcome["ran"], spent) == (case["ran"], case["spent"])
    assert [call["result"] for call in calls if call["decision"] != "escalate"] == case["results"]
