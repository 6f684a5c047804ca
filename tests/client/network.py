"""A bad network between a client and a real gateway."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Network(BaseHTTPRequestHandler):
    """Does to each request what `server.faults` says next, and then lets the others pass."""

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        fault = self.server.faults.pop(0) if self.server.faults else "pass"
        with suppress(ConnectionError):
            self.commit(fault)

    do_GET = do_POST

    def commit(self, fault):
        match fault:
            case "pass":
                self.reply(*self.forward())
            case "lose the request":
                pass
            case "lose the reply":
                self.forward()
            case "hold the request":
                self.rfile.read()  # until the client gives up
            case "hold the reply":
                self.forward()
                self.rfile.read()
            case int(status):
                self.reply(status, b"<html>")
            case "garble":
                self.reply(200, b'{"ok": true}')
            case "a login page":
                self.reply(200, b"<html>")
            case "redirect":  # to where the step would be allowed
                self.reply(307, b"", Location=self.path)
            case "spoil the key":
                self.reply(*self.forward(authorization="Bearer wrong"))
            case "approve" | "reject":
                api = self.server.api
                api.approver("finance").decide({"approval": api.items("/approvals")[0]}, fault)
                self.commit("pass")
            case "add fields":
                reason = {"policy": "p", "code": "new", "effect": "new", "message": "", "new": 1}
                self.as_a_newer_gateway(boundary="new", reasons=[reason], new={})
            case _:
                self.as_a_newer_gateway(decision=fault.removeprefix("decide "))

    def as_a_newer_gateway(self, **changes):
        reply = json.loads(self.forward()[1])
        checks = [check | changes for check in reply["checks"]]
        self.reply(200, json.dumps(reply | {"checks": checks, "status": "new", "new": []}).encode())

    def forward(self, **changes):
        headers = {name.lower(): value for name, value in self.headers.items()} | changes
        gateway = self.server.api.http
        answer = gateway.request(self.command, self.path, content=self.body, headers=headers)
        return answer.status_code, answer.content

    def reply(self, status, content, **headers):
        self.send_response(status)
        for name, value in {
            "Content-Length": len(content),
            "Connection": "close",
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def network_to(api):
    with ThreadingHTTPServer(("127.0.0.1", 0), Network) as server:
        server.api, server.faults = api, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
