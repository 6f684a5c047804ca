"""docs/tutorial.md, typed into one shell as it is written."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/tutorial.md").read_text()
END_OF_BLOCK = "--- end of block ---"


def blocks_to_type():
    """Each block after the installation as shell text, with the output that the page shows."""
    blocks = []
    for language, text in re.findall(r"```(\w+)\n(.*?)```", PAGE.split("\n## ", 1)[1], re.S):
        if language == "text":
            blocks[-1][1] = text
        elif language == "sh":
            blocks.append([text, "…"])
        else:
            file = re.match(r"# (\S+)\n", text)[1]
            blocks.append([f"cat > {file} <<'EOF'\n{text}EOF\n", ""])
    return blocks


def run_in_shell(script, directory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with subprocess.Popen(
        ["bash", "-c", script.replace("8080", port)],
        cwd=directory,
        env=os.environ | {"PATH": path, "ESCLUSA_PORT": port},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            return shell.communicate(timeout=300)[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def test_a_reader_gets_from_a_file_of_chats_to_an_enforced_policy(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = blocks_to_type()
    script = "".join(f'{typed}echo "{END_OF_BLOCK} $?"\n' for typed, _ in blocks) + "wait"

    parts = re.findall(f"(.*?){END_OF_BLOCK} (\\d+)\n", run_in_shell(script, tmp_path), re.S)

    for (typed, shown), (printed, status) in zip(blocks, parts, strict=True):
        pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("…")))
        assert re.fullmatch(pattern, " ".join(printed.split())), f"{typed}\n{printed}"
        assert status == "0", f"{typed}\n{printed}"
