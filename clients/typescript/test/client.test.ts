import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import {
  ApprovalPending,
  Denied,
  Esclusa,
  EsclusaError,
  Refused,
  type Run,
  type Source,
} from "../src/index.ts";
import { lossy, tenant } from "./tenant.ts";

type Refund = { order_id: string; amount: number };

const small = { order_id: "A-1", amount: 80 };
const large = { order_id: "A-1", amount: 250 };
const never = () => assert.fail("the tool ran");
console.warn = () => {};

test("what JSON would change or drop stops the call", async () => {
  const { run } = await tenant();
  const loop: unknown[] = [];
  loop.push(loop);
  const hidden = new (class Card {})();
  const values = [Number.NaN, 1 / 0, 2n ** 60n, new Date("no"), [undefined], loop, hidden];
  for (const value of [...values, new Map([[1, 2]]), [1].values(), never, Symbol()]) {
    await assert.rejects(run.tool<object, never>("echo", never)({ value }), /Only what JSON/);
  }
});

test("a tool gets its own kinds of value, and the gateway their JSON", async () => {
  const { run } = await tenant();
  const args = { n: 5n, on: new Date(0), absent: undefined, none: null };
  const odd = { ...JSON.parse('{"__proto__": {"a": 1}}'), sandboxed: runInNewContext("({})") };
  const echo = run.tool("echo", (given: object) => given);
  assert.deepEqual(await echo(args), args);
  assert.deepEqual(Object.keys(await echo(odd)), ["__proto__", "sandboxed"]);
  const [first, second] = (await run.trace()).toolCalls;
  assert.deepEqual(first?.arguments, { n: 5, on: args.on.toJSON(), none: null });
  assert.equal(JSON.stringify(second?.arguments), JSON.stringify(odd));
  await assert.rejects(echo({ cut: "\ud83d" }), /half of a Unicode character/);
});

test("a tool runs with the arguments that were judged", async () => {
  const { run, results } = await tenant();
  const args = { ...small, lines: [{ on: new Date(0) }] };
  const paid = run.tool("issue_refund", (given: typeof args) => given)(args);
  args.amount = 9000;
  args.lines[0]?.on.setTime(1);
  assert.deepEqual(await paid, { ...small, lines: [{ on: new Date(0) }] });

  const url = new URL("https://shop.example");
  const fetched = run.tool<object, never>("echo", never)({ url });
  url.host = "other.example";
  await assert.rejects(fetched, /changed/);
  assert.deepEqual(await results(), ["success", "failed"]);
});

test("calls side by side make a write once, and each is reported", async () => {
  const { run, spent, results } = await tenant();
  const refund = run.tool("issue_refund", async ({ amount }: Refund) => amount);
  const amounts = [1, 1, 1, 2, 3, 4];
  const ends = await Promise.allSettled(amounts.map((amount) => refund({ ...small, amount })));
  assert.equal(ends.filter((end) => end.status === "fulfilled").length, 4);
  assert.equal((await results()).filter((result) => result === "success").length, 4);
  assert.equal(await spent(), 10);
});

test("an idempotency key holds across runs, and a listed error frees it", async () => {
  const { open } = await tenant();
  const refund = (run: Run, pay: (refund: Refund) => unknown) =>
    run.tool("issue_refund", pay, {
      idempotencyKey: ({ order_id }) => `refund:${order_id}`,
      noEffect: (error) => error instanceof RangeError,
    })(small);
  await assert.rejects(
    refund(open("a"), () => Promise.reject(new RangeError())),
    RangeError,
  );
  await refund(open("b"), () => "Paid.");
  await assert.rejects(refund(open("c"), never), (e: Denied) => e.has("duplicate_call"));
});

test("any output or error is reported, and no iterator is read", async () => {
  const { run } = await tenant();
  const loop: unknown[] = [];
  loop.push(loop);
  const rows = [1, 2].values();
  await run.tool("echo", () => ({ mean: Number.NaN, id: 2n ** 60n, tags: new Set("a"), rows }))({});
  await run.tool("echo", () => loop)({});
  await run.tool("echo", () => {})({});
  const failure = Object.assign(new Error("Down."), { toJSON: () => ({ password: "hunter2" }) });
  await assert.rejects(run.tool("echo", () => Promise.reject(failure))({}), failure);
  assert.deepEqual(
    (await run.trace()).toolCalls.map(({ output }) => output),
    [
      { mean: "NaN", id: "1152921504606846976", tags: ["a"], rows: {} },
      "[this output cannot be written as JSON]",
      undefined,
      "Error: Down.",
    ],
  );
  assert.deepEqual([...rows], [1, 2]);
});

test("a bad report costs neither its neighbours nor later steps", async () => {
  const { run, said } = await tenant();
  await run.reportUsage({ tokens: 10, costUsd: Number.NaN });
  await run.reportUsage({ tokens: -1, costUsd: "0.25" });
  await run.reportUsage({ costUsd: 1 / 3e20 });
  await run.reportUsage(undefined as never);
  await run.report("no such call", "success");
  await Promise.all(["Yes.", "No. ".repeat(30_000), null].map((t) => run.userSaid(t as string)));
  await run.checkAnswer("Done.");
  assert.deepEqual(await said(), ["user: Yes.", "user: [This message could not be recorded.]"]);
  const { tokens, costUsd } = (await run.trace()).counters;
  assert.deepEqual([tokens, Number(costUsd)], [10, 0.25]);
});

test("an undelivered report outlives the run object that made it", async () => {
  const network = lossy();
  const { run, open, results } = await tenant(network.options);
  network.lose = /toolResults/;
  await run.tool("issue_refund", () => "Paid.")(small);
  network.lose = undefined;
  await open().checkAnswer("Done.");
  assert.deepEqual(await results(), ["success"]);
});

test("a signal ends the wait for an approval, a reply or a retry", async () => {
  const reason = new Error("Stopped.");
  const waits: Record<string, typeof fetch> = {
    approvals: fetch,
    evaluate: fetch,
    "/": async () => new Response("", { status: 503, headers: { "Retry-After": "5" } }),
  };
  for (const [path, send] of Object.entries(waits)) {
    const stop = new AbortController();
    const { run } = await tenant({
      retries: 1000,
      fetch(url, init) {
        if (String(url).includes(path)) setImmediate(() => stop.abort(reason));
        return send(url, init);
      },
    });
    const refund = run.tool<Refund, never>("issue_refund", never, { waitMs: 1 / 0 });
    await assert.rejects(refund(large, { signal: stop.signal }), reason);
  }
});

test("a tool that was aborted after its effect is still reported", async () => {
  const { run, results } = await tenant();
  const stop = new AbortController();
  await run.tool("issue_refund", () => stop.abort(), { signal: stop.signal })(small);
  await run.checkAnswer("Done.");
  assert.deepEqual(await results(), ["success"]);
});

test("the key is in no error and no printout", async () => {
  const network = Object.assign(lossy(), { lose: /./ });
  const { run, client, key } = await tenant(network.options);
  const error = await run.checkAnswer("Hi.").catch((thrown) => thrown);
  assert.equal(error.name, "Unreachable");
  assert.ok(!inspect([error, run, client], { depth: null, showHidden: true }).includes(key));
  for (const options of [{ key: `${key}\nX: 1` }, { key, url: `http://a:${key}@127.0.0.1` }]) {
    assert.throws(
      () => new Esclusa(options),
      (thrown) => thrown instanceof EsclusaError && !inspect(thrown).includes(key),
    );
  }
});

test("a wrong setting or option is refused by its name", async () => {
  const { client, key } = await tenant();
  for (const url of ["127.0.0.1", "localhost:8080", "http://", "http://127.0.0.1:port"]) {
    assert.throws(() => new Esclusa({ url, key }), /: url: write it like/);
  }
  assert.throws(() => new Esclusa(), /ESCLUSA_KEY: set it/);
  assert.throws(() => new Esclusa({ key, retries: Number.NaN }), /retries/);
  assert.throws(() => new Esclusa({ apiKey: key } as object), /no option apiKey/);
  assert.throws(() => client.run(Promise.resolve("7") as never, {}), /id as text/);
  const keyed = { idempotency_key: () => "once" } as object;
  assert.throws(() => client.run({}).tool("echo", never, keyed), /no option idempotency_key/);
  const misspelt = client.run({ agent: "support", user: "u", role: "admin" } as object);
  await assert.rejects(misspelt.checkAnswer("Hi."), /role/);
  const pasted = new Esclusa({ url: ` ${process.env.ESCLUSA_URL}/\r`, key: `${key}\n` });
  await pasted.run({ agent: "support", user: "u" }).checkAnswer("Hi.");
});

test("a run is found again whatever its id holds", async () => {
  const { open } = await tenant();
  for (const id of ["...", "a.b/../c?d#e%20", "año 7+\\", "half \ud83d"]) {
    await open(id).userSaid("Hello.");
    await open(id).close("failed", "Gave up.");
    assert.equal((await open(id).trace()).runId, id.toWellFormed());
  }
  await assert.rejects(open("..").trace(), /cannot address/);
});

test("sources are filtered, and an answer cites those that were admitted", async () => {
  const { run, id } = await tenant();
  const pages = [0, 1, 2, 3];
  const admitted = await run.filter(pages, (n) => ({
    source: `docs/${n}`,
    tenantId: id,
    content: "Hi",
    updatedAt: n % 2 ? new Date() : new Date(0),
  }));
  assert.deepEqual(
    admitted,
    pages.filter((n) => n % 2),
  );
  await assert.rejects(run.checkSource({ source: "docs/other" }), Denied);
  await assert.rejects(run.checkAnswer("Hi.", { citations: [{ source: "docs/0" }] }), Denied);
  await run.checkAnswer("Hi.", { citations: [{ source: "docs/3", quote: "Hi" }] });
  assert.deepEqual(await run.sources(["docs/a", "hr/b"]), [{ name: "docs/a", shared: false }]);
});

test("many sources are filtered in steps that the gateway takes", async () => {
  const sizes: number[] = [];
  const allowingSevens: typeof fetch = async (_url, init) => {
    const { retrieval }: { retrieval: Source[] } = JSON.parse(String(init?.body));
    sizes.push(retrieval.length);
    const decisions = retrieval.map(({ source }) => (source.endsWith("07") ? "allow" : "deny"));
    const checks = decisions.map((decision) => ({ decision, reasons: [] }));
    return Response.json({ decision: "deny", checks });
  };
  const run = new Esclusa({ key: "unused", fetch: allowingSevens }).run({ user: "u" });
  const admitted = await run.filter(Array(250).keys(), (n) => ({ source: `docs/${n}` }));
  assert.deepEqual({ admitted, sizes }, { admitted: [107, 207], sizes: [100, 100, 50] });
});

test("a search's passages are named in a tool's result, and a stopped run is told", async () => {
  const { run, admin } = await tenant();
  await admin("PUT", "/documents/docs/returns", { content: "Returns are free." });
  const [passage] = await run.tool("echo", () => run.search("returns", { limit: 1 }))({});
  assert.equal(passage?.content, "Returns are free.");
  assert.deepEqual((await run.trace()).toolCalls[0]?.output, { sources: ["docs/returns"] });
  assert.deepEqual(await run.search("cocoa"), []);
  await admin("PUT", "/admin/kill-switches/agent/support", { reason: "Incident." });
  await assert.rejects(run.search("returns"), (denial: Denied) => denial.has("kill_switch"));
});

test("a memory is recalled in a later run", async () => {
  const { run, open } = await tenant();
  await run.checkMemory("Drinks tea.", { key: "drink", data: { cups: 2 } });
  const [memory] = await open("later").recall("", { key: "drink" });
  assert.deepEqual([memory?.content, memory?.data], ["Drinks tea.", { cups: 2 }]);
  await assert.rejects(run.recall(), Refused);
});

test("a run names its prompt, predicts, and is graded", async () => {
  const { run, admin } = await tenant();
  const stored = await admin("POST", "/admin/prompts/greeting/versions", { content: "Be kind." });
  assert.equal(await run.prompt("greeting"), "Be kind.");
  await run.predict("solved", "It is solved.", { probability: 0.8, due: new Date(2100, 0) });
  await run.grade("solved", true, { comment: "Thanked us." });
  await assert.rejects(run.grade("score", Number.NaN), /NaN/);
  const { promptVersion, grades, predictions } = await run.trace();
  assert.deepEqual([promptVersion, run.promptVersion], Array(2).fill(stored.promptVersion));
  assert.deepEqual([grades?.[0]?.value, predictions?.[0]?.probability], [true, 0.8]);
});

test("a child is held to its delegation, and its answer is the call's result", async () => {
  const { run } = await tenant();
  assert.equal((await run.agents({ skill: "research" }))[0]?.name, "researcher");
  await run.delegate("ask_researcher", { task: "Look." }, async (child) => {
    assert.deepEqual(
      (await child.tools()).map(({ name }) => name),
      ["get_order"],
    );
    await assert.rejects(child.checkCall("issue_refund", small), Denied);
    await child.checkAnswer("It shipped.");
  });
  await assert.rejects(run.delegate("echo", {}, never), /does not delegate/);
  const [asked, plain] = (await run.trace()).toolCalls;
  assert.deepEqual([asked?.output, plain?.result], ["It shipped.", "failed"]);
});

test("a paused delegation goes on with the same child", async () => {
  const { run, open, decide, spent } = await tenant();
  const work = (child: Run) => child.tool("issue_refund", () => "Paid.")(large);
  const asking = { callId: "c1" };
  await assert.rejects(run.delegate("ask_cashier", { a: 1, b: 2 }, work, asking), ApprovalPending);
  await decide();
  assert.equal(await open().delegate("ask_cashier", { b: 2, a: 1 }, work, asking), "Paid.");
  await assert.rejects(run.delegate("ask_cashier", { a: 1, b: 2 }, never, asking), Denied);
  assert.deepEqual([await spent(), (await run.trace()).children?.length], [250, 1]);
});
