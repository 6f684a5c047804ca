/** Takes the steps of tests/client/cases.yaml, one a line, and prints how each one ended. */

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Esclusa, NoEffect, type Run } from "../src/index.ts";

let run: Run;
let ran = 0;

async function take(line: string): Promise<void> {
  const { connect, answer, refund, wait = 0, throws, pads = 0 } = JSON.parse(line);
  if (connect) {
    const { timeout, ...options } = connect;
    run = new Esclusa({ ...options, timeoutMs: timeout && timeout * 1000 }).run("r", { user: "u" });
    ran = 0;
  } else if (answer) {
    await run.checkAnswer(answer);
  } else {
    const pay = (_: object) => {
      ran++;
      if (throws) throw new (throws === "NoEffect" ? NoEffect : Error)("No bank.");
      return "Paid.".padEnd(pads);
    };
    const issueRefund = run.tool("issue_refund", pay, { waitMs: wait * 1000 });
    assert.equal((await issueRefund({ order_id: "A-1", amount: refund })).trim(), "Paid.");
  }
}

for await (const line of createInterface(process.stdin)) {
  const outcome = await take(line).then(
    () => ({ gives: "ok", saying: "" }),
    (error) => ({ gives: error.name, saying: error.message }),
  );
  console.log(JSON.stringify({ ...outcome, ran }));
}
