/** A tenant of its own on the gateway that tests/client/test_typescript.py starts. */

import assert from "node:assert/strict";
import { type ClientOptions, Esclusa } from "../src/index.ts";

const ADMIN_KEY = process.env.ESCLUSA_ADMIN_KEY;

export async function tenant(options: ClientOptions = {}) {
  const tenantId = crypto.randomUUID();
  const admin = async (method: string, path: string, body?: object, as = ADMIN_KEY) => {
    const response = await fetch(`${process.env.ESCLUSA_URL}${path}`, {
      method,
      headers: { Authorization: `Bearer ${as}`, Connection: "close" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, text);
    return JSON.parse(text);
  };
  const items = async (path: string, query = "") =>
    (await admin("GET", `${path}?tenantId=${tenantId}&${query}`)).items;
  const { key } = await admin("POST", "/admin/keys", { name: "test", role: "agent", tenantId });
  const client = new Esclusa({ key, ...options });
  const open = (id = "ticket-7") => client.run(id, { agent: "support", user: "user:42" });
  const run = open();

  return {
    id: tenantId,
    key: key as string,
    client,
    open,
    run,
    items,
    admin: (method: string, path: string, body: object) =>
      admin(method, path, { tenantId, ...body }),
    /** Decides one approval that is waiting. */
    async decide(decision = "approve") {
      const { id } = (await items("/approvals", "status=pending")).at(-1);
      const desk = { name: "desk", role: "approver", approverRoles: ["finance"], tenantId };
      const { key } = await admin("POST", "/admin/keys", desk);
      await admin("POST", `/approvals/${id}/decision`, { decision, reason: "Checked." }, key);
    },
    async spent(): Promise<number> {
      return (await items("/admin/budgets"))[0]?.used ?? 0;
    },
    async results(): Promise<string[]> {
      return (await run.trace()).toolCalls.map((call) => call.reported ?? call.result);
    },
    async said(): Promise<string[]> {
      const { steps } = await run.trace();
      return steps.flatMap(({ messages = [] }) => messages.map((m) => `${m.role}: ${m.content}`));
    },
  };
}

/** Its `options` make a client lose the requests whose body matches `lose`, while that is set. */
export function lossy() {
  const network = {
    lose: undefined as RegExp | undefined,
    options: {
      retries: 0,
      fetch: (async (url, init) => {
        if (network.lose?.test(String(init?.body))) throw new TypeError(JSON.stringify(init));
        return fetch(url, init);
      }) as typeof fetch,
    },
  };
  return network;
}
