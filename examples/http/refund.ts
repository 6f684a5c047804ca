// Ask, act, report. Needs ESCLUSA_URL, and an ESCLUSA_KEY pinned to a tenant and an agent.
// Every type here is inferred, so this runs as TypeScript and as plain JavaScript.

async function evaluate(sections = {}) {
  const response = await fetch(`${process.env.ESCLUSA_URL}/evaluate`, {
    method: "POST",
    headers: { Authorization: `Bearer ${process.env.ESCLUSA_KEY}` },
    body: JSON.stringify({ runId: "ticket-7", userOrEvent: "user:42", ...sections }),
    signal: AbortSignal.timeout(15_000),
  });
  if (!response.ok) throw new Error(await response.text()); // no decision is no permission
  return response.json();
}

const call = { callId: "c1", name: "issue_refund", arguments: { order_id: "A-1", amount: 80 } };
const [check] = (await evaluate({ toolCalls: [call] })).checks;
if (check.decision !== "allow") throw new Error(`Not allowed: ${JSON.stringify(check.reasons)}`);

console.log("Refunding order A-1.");
await evaluate({ toolResults: [{ callId: "c1", status: "success" }] });

export {};
