"""Make the fixtures in `format_1` from a released Esclusa. README.md has the command."""

import argparse
import json
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from tests.upgrade import story
from tests.upgrade.installation import ADMIN_KEY, FORMAT_1, Installation
from tests.upgrade.surface import policy_keys, probed


def dump_sqlite(url):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
        return "".join(f"{statement}\n" for statement in connection.iterdump())


def dump_postgresql(url):
    """Without the session settings and psql commands, which differ between versions."""
    command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
    dump = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return re.sub(r"(?m)^(?:(?:--|\\|SET |SELECT pg_catalog\.set_config).*)?\n", "", dump)


def write_json(path, entries):
    """One entry a line, which is small and can still be searched."""
    lines = (
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'), ensure_ascii=False)}"
        for key, value in entries.items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def write_lines(name, lines):
    kept = sorted(line for line in lines if not line.endswith(" = *"))
    (FORMAT_1 / name).write_text("".join(f"{line}\n" for line in kept))


def record_store(released, database, folder, dump):
    folder.mkdir(exist_ok=True)
    policy = FORMAT_1 / "policy"
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, "esclusa.yaml").write_text("agents: {}\n")
        start = {"ESCLUSA_POLICIES": empty, "ESCLUSA_ADMIN_KEY": ADMIN_KEY}
        with released.serving(database, **start) as gateway:
            notes = story.tell(gateway, policy)
            answers = {path: gateway.ask("GET", path) for path in story.questions(gateway, notes)}
            notes["replay"] = json.loads(gateway.command("policy", "replay", policy, "--json"))
            (folder / "seals.jsonl").write_text(gateway.command("seals", "export"))
            write_json(FORMAT_1 / "openapi.json", gateway.ask("GET", "/openapi.json"))
    assert not notes["replay"]["changed"], notes["replay"]
    sql = dump(database)
    assert story.PASSWORD not in sql
    (folder / "store.sql").write_text(sql, "utf-8")
    write_json(folder / "answers.json", answers)
    write_json(folder / "notes.json", notes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="the .venv inside a released checkout")
    parser.add_argument("postgresql", help="the URL of an empty PostgreSQL database")
    given = parser.parse_args()
    released = Installation(given.environment.absolute())

    with tempfile.TemporaryDirectory() as folder:
        record_store(released, f"sqlite:///{folder}/esclusa.db", FORMAT_1 / "sqlite", dump_sqlite)
    record_store(released, given.postgresql, FORMAT_1 / "postgresql", dump_postgresql)
    write_lines("commands.txt", probed(released, "commands"))
    write_lines("python.txt", probed(released, "python"))
    write_lines("policy_keys.txt", policy_keys(released.environment.parent / "schemas"))
    released.run_program(FORMAT_1)


if __name__ == "__main__":
    main()
