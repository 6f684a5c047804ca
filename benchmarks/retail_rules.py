"""The example retail policy against the recorded runs, and against their model-labelled flags."""

import json
import shutil
from collections import Counter
from pathlib import Path

from benchmarks import retail
from benchmarks.harness import data_directory, read_rows, scratch
from control_plane.policy.directory.yaml_file import YamlFile
from tests.support.api import codes
from tests.support.processes import Served

EXAMPLE = Path(__file__).parents[1] / "examples/retail"


def with_real_schemas(folder: Path, data: Path) -> Path:
    directory = shutil.copytree(EXAMPLE, folder / "policy")
    manifest = YamlFile("esclusa.yaml", (directory / "esclusa.yaml").read_text()).value
    for name, real in retail.manifest_for(data)["tools"].items():
        manifest["tools"][name] = manifest["tools"][name] | {"inputSchema": real["inputSchema"]}
    # A recording cannot ask again, so a denial for want of a yes would hide what other rules say.
    manifest["observe"] = ["tool.confirmation"]
    (directory / "esclusa.yaml").write_text(json.dumps(manifest))
    return directory


def main(data: Path) -> None:
    flags = read_rows(data / "retail_flags.jsonl")
    flagged = {(f["run_id"], f"{f['message_index']}.{f['call_index']}") for f in flags}
    stopped, others, writes, held = 0, Counter(), 0, 0
    with (
        scratch() as folder,
        Served(f"sqlite:///{folder}/db", with_real_schemas(folder, data)) as served,
    ):
        for recorded in retail.read_runs(data):
            after_a_denial = False
            for check in retail.play(retail.start(served.api, recorded), recorded):
                if (recorded["id"], check["callId"]) in flagged:
                    stopped += check["decision"] != "allow"
                elif check["decision"] == "deny":
                    cause = "after an earlier denial" if after_a_denial else "first in its run"
                    others[", ".join(sorted(set(codes(check)))), cause] += 1
                    print(
                        f"  {recorded['id']} {check['callId']} {check['subject']}: {codes(check)}"
                    )
                if check["subject"].startswith(retail.WRITE_PREFIXES):
                    is_unflagged = (recorded["id"], check["callId"]) not in flagged
                    writes += is_unflagged
                    held += is_unflagged and check["decision"] == "escalate"
                after_a_denial |= check["decision"] != "allow"
    print(f"Flagged calls stopped: {stopped} of {len(flagged)}")
    print(f"Unflagged writes held for provenance: {held} of {writes} ({held / writes:.1%})")
    print(f"Other denials: {others.total()}")
    for (why, cause), count in others.most_common():
        print(f"  {count:3}  {why} ({cause})")


if __name__ == "__main__":
    main(data_directory(__doc__))
