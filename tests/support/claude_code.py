"""Real Claude Code, whose model is a script."""

import json
import socket
import subprocess
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "claude-sonnet-4-5"
TOOLS = "Agent,Bash,Edit,Glob,Grep,Read,Write"


class ScriptedModel(BaseHTTPRequestHandler):
    """`scripts` gives the moves for each prompt: a tool and its input, a text, or a function
    that returns one."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        said = json.dumps([each for each in request["messages"] if each["role"] == "user"][:1])
        moves = next((m for p, m in self.server.scripts.items() if p in said), [])
        move = moves.pop(0) if moves and request.get("tools") else "Done."
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _stream(move() if callable(move) else move, request["model"]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _stream(move, model):
    id, usage = uuid.uuid4().hex[:12], {"input_tokens": 1, "output_tokens": 1}
    if isinstance(move, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}
    else:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": move[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move[1])}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "end_turn" if isinstance(move, str) else "tool_use"}
    return [
        {"type": "message_start", "message": message | {"model": model, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


class ClaudeCode:
    def __init__(self, program, model, home, workspace, settings, key):
        self._model, self._workspace, self.settings = model, workspace, settings
        self._command = [
            *("env", "-i", "PATH=/usr/bin:/bin"),
            *(f"HOME={home}", f"CLAUDE_CONFIG_DIR={home}/claude"),
            *("ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"),
            f"ANTHROPIC_BASE_URL=http://127.0.0.1:{model.server_port}",
            *(f"ESCLUSA_KEY={key}", program, "--output-format", "json", "--model", MODEL),
            *("--allowedTools", TOOLS),
        ]

    def script(self, prompt, *moves):
        self._model.scripts[prompt] = left = list(moves)
        return left

    def __call__(self, prompt, *options):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "run this in a network namespace that has only loopback"
        ran = subprocess.run(
            [*self._command, "--settings", self.settings, "-p", prompt, *options],
            cwd=self._workspace,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert ran.stdout, ran.stderr
        return json.loads(ran.stdout)

    @property
    def shown_to_the_model(self):
        return json.dumps(self._model.requests)


@contextmanager
def scripted_model():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        server.scripts, server.requests = {}, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
