"""The HTTP API, spelled briefly. It adds defaults and nothing else."""

import copy
import json
import uuid
from urllib.parse import quote

ADMIN_KEY = "test-admin-key"


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


def call(name, call_id=None, key=None, **arguments):
    named = {"callId": call_id, "idempotencyKey": key}
    return {"name": name, "arguments": arguments} | {k: v for k, v in named.items() if v}


def codes(ruling, effect=None):
    """The codes of a check, or of a step's own reasons. Flags only if asked for."""
    wanted = [effect] if effect else ["deny", "escalate"]
    return [reason["code"] for reason in ruling["reasons"] if reason["effect"] in wanted]


class Api:
    """One key's view of a gateway. Runs go to a tenant of its own unless told otherwise."""

    def __init__(self, http, key=ADMIN_KEY, tenant=None):
        self.http, self.key, self.tenant = http, key, tenant or unique("tenant")

    def request(self, method, path, body=None, headers=None, **params):
        """`body` is dumped here, so that it may hold NaN or half a character."""
        content = body if isinstance(body, str | bytes | None) else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.key}"} | (headers or {})
        return self.http.request(method, path, content=content, headers=headers, params=params)

    def ok(self, method, path, body=None, headers=None, **params):
        response = self.request(method, path, body, headers, **params)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.ok("GET", path, **params)

    def items(self, path, **params):
        return self.get(path, **{"tenantId": self.tenant} | params)["items"]

    def with_key(self, role, name=None, **fields):
        wanted = {"name": name or unique(role), "role": role, **fields}
        issued = self.ok("POST", "/admin/keys", wanted)
        api = Api(self.http, issued["key"], fields.get("tenantId", self.tenant))
        api.key_id = issued["id"]
        return api

    def approver(self, *roles, name=None):
        return self.with_key("approver", name, tenantId=self.tenant, approverRoles=list(roles))

    def decide(self, check, decision="approve", reason="Checked."):
        path = f"/approvals/{check['approval']['id']}/decision"
        return self.request("POST", path, {"decision": decision, "reason": reason})

    def switch(self, kind, name, **fields):
        body = {"reason": "Incident.", "tenantId": self.tenant} | fields
        return self.ok("PUT", f"/admin/kill-switches/{kind}/{name}", body)

    def lift(self, kind, name):
        self.ok("DELETE", f"/admin/kill-switches/{kind}/{name}", tenantId=self.tenant)

    def put(self, source, content, **fields):
        body = {"content": content, "tenantId": self.tenant} | fields
        return self.ok("PUT", f"/documents/{quote(source)}", body)

    def run(self, **fields):
        return Run(self, fields)


class Run:
    def __init__(self, api, fields):
        self.api = api
        self.fields = {
            "runId": unique("run"),
            "tenantId": api.tenant,
            "agent": "support",
            "userOrEvent": "user:42",
            "roles": ["support"],
        } | fields

    @property
    def id(self):
        return self.fields["runId"]

    @property
    def path(self):
        return f"/runs/{quote(self.id, safe='', errors='replace')}"

    def on(self, api):
        """The same run, through another key or gateway."""
        moved = copy.copy(self)
        moved.api = api
        return moved

    def send(self, headers=None, **fields):
        return self.api.request("POST", "/evaluate", self.fields | fields, headers)

    def step(self, headers=None, **fields):
        return self.api.ok("POST", "/evaluate", self.fields | fields, headers)

    def check(self, **fields):
        [check] = self.step(**fields)["checks"]
        return check

    def call(self, name, call_id=None, key=None, **arguments):
        return self.check(toolCalls=[call(name, call_id, key, **arguments)])

    def report(self, check, status="success", output=None):
        return self.step(
            toolResults=[{"callId": check["callId"], "status": status, "output": output}]
        )

    def child(self, check, **fields):
        """The run that this allowed call delegates to. It takes its agent and user from there."""
        named = {"delegatedBy": {"runId": self.id, "callId": check["callId"]}}
        child = copy.copy(self)
        child.fields = (
            {"runId": unique("child"), "tenantId": self.fields["tenantId"]} | named | fields
        )
        return child

    def retrieve(self, source, **fields):
        return self.check(retrieval=[{"source": source, **fields}])

    def search(self, query="", **fields):
        return self.api.ok("POST", "/search", self.fields | {"query": query} | fields)

    def finds(self, query="", **fields):
        return [passage["source"] for passage in self.search(query, **fields)["passages"]]

    def remember(self, content, **fields):
        return self.check(memoryWrites=[{"content": content, **fields}])

    def answer(self, text="Done.", *citations, **fields):
        return self.check(finalAnswer={"text": text, "citations": list(citations), **fields})

    def close(self, status="failed", reason="Gave up."):
        body = {"status": status, "reason": reason}
        return self.api.request("POST", f"{self.path}/close", body, tenantId=self.api.tenant)

    def grade(self, name, value, **fields):
        body = {"name": name, "value": value, **fields}
        return self.api.request("POST", f"{self.path}/grades", body, tenantId=self.api.tenant)

    def trace(self):
        return self.api.get(self.path, tenantId=self.api.tenant)

    def events(self):
        return self.api.items(f"{self.path}/events")
