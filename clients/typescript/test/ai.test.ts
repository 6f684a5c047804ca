import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import * as ai from "ai";
import { z } from "zod";
import { type GovernOptions, govern, searchTool } from "../src/ai/index.ts";
import { ApprovalPending, type Check, Denied, type Run, Unreachable } from "../src/index.ts";
import { call, refund, scripted, shop } from "./shop.ts";
import { lossy, tenant } from "./tenant.ts";

type Settings = Parameters<typeof ai.generateText>[0];
type Result = Pick<Awaited<ReturnType<typeof ai.generateText>>, "text" | "content"> & {
  responseMessages: ai.ModelMessage[];
};

const user = (content: string): ai.ModelMessage => ({ role: "user", content });
const ask = [user("Refund A-1.")];
console.warn = () => {};

async function streamed(settings: Settings): Promise<Result> {
  const result = ai.streamText({
    ...(settings as Parameters<typeof ai.streamText>[0]),
    onError() {},
  });
  for await (const part of result.fullStream) if (part.type === "error") throw part.error;
  return {
    text: await result.text,
    content: await result.content,
    responseMessages: await result.responseMessages,
  };
}

/** The conversation as an application stores it, with a yes to each call that paused. */
function resuming(paused: Result): ai.ModelMessage[] {
  const content = paused.content
    .filter((part) => part.type === "tool-approval-request")
    .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
  return JSON.parse(
    JSON.stringify([...ask, ...paused.responseMessages, { role: "tool", content }]),
  );
}

function shown({ responseMessages }: Result): string {
  return JSON.stringify(responseMessages);
}

for (const [name, generate] of Object.entries({ generated: ai.generateText, streamed })) {
  const turn = (run: Run, settings: object, options?: GovernOptions): Promise<Result> => {
    const all = { messages: ask, stopWhen: ai.isStepCount(9), ...settings } as Settings;
    return generate(govern(run, all, options));
  };

  describe(name, { concurrency: true }, () => {
    test("a turn is judged and recorded", async () => {
      const { run, said } = await tenant();
      const { tools, paid } = shop();
      const lookUp = call("get_order", { order_id: "A-1" }, "c0");
      const model = scripted(["One moment.", lookUp], refund(80), refund(80, "c2"), "It is paid.");
      const cite = () => [{ source: "tool:c1" }];
      const idempotencyKeys = { issue_refund: () => "refund:A-1" };
      const result = await turn(run, { model, tools }, { cite, idempotencyKeys });
      assert.deepEqual([result.text, paid], ["It is paid.", [80]]);
      assert.match(shown(result), /execution-denied.*already granted/);
      assert.deepEqual(await said(), ["user: Refund A-1.", "assistant: One moment."]);
      const { toolCalls, counters, finalStatus, answers } = await run.trace();
      assert.deepEqual(
        toolCalls.map(({ callId, output }) => [callId, output]),
        Object.entries({ c0: { total: 300 }, c1: { paid: 80 }, c2: undefined }),
      );
      assert.deepEqual([counters.tokens, finalStatus], [40, "completed"]);
      assert.deepEqual(
        [toolCalls[1]?.idempotencyKey, answers[0]?.citations.length],
        ["refund:A-1", 1],
      );
    });

    test("a resumed call waits for the gateway's approval, runs once and spends once", async () => {
      const { run, open, decide, spent, said } = await tenant();
      const { tools, paid } = shop();
      const held: Check[] = [];
      const onPause = (check: Check) => held.push(check);
      const paused = await turn(run, { model: scripted(refund(250)), tools }, { onPause });
      assert.equal(held[0]?.approval?.role, "finance");
      const resume = () =>
        turn(open(), { model: scripted("Done."), tools, messages: resuming(paused) });
      await assert.rejects(resume(), ApprovalPending);
      assert.deepEqual(paid, []);
      await decide();
      assert.equal((await resume()).text, "Done.");
      assert.match(shown(await resume()), /already granted/);
      assert.deepEqual([paid, await spent(), await said()], [[250], 250, ["user: Refund A-1."]]);
    });

    test("calls that paused together resume together", async () => {
      const { run, decide, spent } = await tenant();
      const { tools, paid } = shop();
      const model = scripted([refund(5, "c0"), refund(200), refund(300, "c2")], "Done.");
      const messages = resuming(await turn(run, { model, tools }));
      await decide();
      await assert.rejects(turn(run, { model, tools, messages }), ApprovalPending);
      await decide("reject");
      assert.match(shown(await turn(run, { model, tools, messages })), /denied.*Checked\./);
      assert.deepEqual([paid.length, await spent()], [2, paid.reduce((a, b) => a + b)]);
    });

    test("the application's own approvals come first, and spend nothing", async () => {
      const { tools, paid } = shop();
      const needy = { issue_refund: { ...tools.issue_refund, needsApproval: true } };
      for (const own of [
        { tools: needy },
        { tools, toolApproval: { issue_refund: "user-approval" } },
        { tools, toolApproval: () => "user-approval" },
      ]) {
        const { run, spent } = await tenant();
        const model = scripted(refund(80), "Done.");
        const paused = await turn(run, { model, ...own });
        assert.deepEqual([paid, await spent()], [[], 0]);
        await turn(run, { model, ...own, messages: resuming(paused) });
        assert.deepEqual([paid.splice(0), await spent()], [[80], 80]);
      }
    });

    test("an answer that is denied or held is not returned", async () => {
      const { run, decide } = await tenant();
      const { tools } = shop();
      const unknown = call("no_such_tool", {});
      for (const reply of [
        "VOUCHER",
        ["VOUCHER", unknown],
        ["VOUCHER", refund(5), { type: "cut" }],
      ]) {
        await assert.rejects(turn(run, { model: scripted(reply as never), tools }), Denied);
      }
      await assert.rejects(turn(run, { model: scripted("I promise.") }), ApprovalPending);
      await decide();
      assert.equal((await turn(run, { model: scripted("I promise.") })).text, "I promise.");
    });

    test("a call that the SDK will not run is left no grant", async () => {
      const network = lossy();
      const { run, spent, results } = await tenant(network.options);
      const { tools, paid } = shop();
      await turn(run, { model: scripted([refund(5), { type: "cut" }]), tools });
      network.lose = /"amount":7/;
      const model = scripted([refund(6), refund(7, "c2")]);
      await assert.rejects(turn(run, { model, tools }), Unreachable);
      assert.deepEqual([paid, await spent(), await results()], [[], 0, ["failed"]]);
    });

    test("calls that share an id keep their own results, and errors theirs", async () => {
      const { run, results } = await tenant();
      const { tools } = shop();
      const missing = call("get_order", { order_id: "B" }, "");
      const script = () => ({ model: scripted([refund(1), refund(2), missing], "Done."), tools });
      await turn(run, script());
      await turn(run, script(), { noEffect: (error) => error instanceof RangeError });
      const granted = (await results()).filter((result) => result !== "denied");
      assert.deepEqual(granted, ["success", "success", "unknown", "failed"]);
    });

    test("a call that shares its id with one that is denied or held still runs", async () => {
      const { run, decide, spent } = await tenant();
      const { tools, paid } = shop();
      const model = scripted([refund(250), refund(5), call("cancel_order", { order_id: "A-1" })]);
      const messages = resuming(await turn(run, { model, tools }));
      await decide();
      await turn(run, { model, tools, messages });
      assert.deepEqual([paid, await spent()], [[5, 250], 255]);
    });

    test("a call's signal ends its waits, and no later call's", async () => {
      for (const hanging of [/"user"/, /usage/, /toolCalls/, /toolResults/, /finalAnswer/]) {
        const stop = new AbortController();
        const later = Promise.withResolvers();
        const { run } = await tenant({
          async fetch(url, init) {
            if (hanging.test(String(init?.body)) && !stop.signal.aborted) {
              stop.abort();
              if (!init?.signal?.aborted) await later.promise;
            }
            return fetch(url, init);
          },
        });
        const model = scripted(refund(5), "Paid.");
        const settings = govern(run, { model, tools: shop().tools, stopWhen: ai.isStepCount(9) });
        const all = (more: object) => generate({ ...settings, ...more } as never);
        await all({ messages: ask, abortSignal: stop.signal }).catch(() => {});
        later.resolve(undefined);
        await all({ messages: [{ role: "assistant", content: "Hi!" }, user("Again.")] });
        assert.equal((await run.trace()).finalStatus, "completed");
      }
    });

    test("the user's yes is heard once, and what prepareStep adds is not the user's", async () => {
      const { run, open, said, results } = await tenant();
      const { tools } = shop();
      const cancel = call("cancel_order", { order_id: "A-1" });
      const model = scripted(cancel, "Shall I cancel A-1?", cancel, "Cancelled.");
      const messages: ai.ModelMessage[] = [
        { role: "assistant", content: "Hi!" },
        user("Cancel it."),
      ];
      const prepareStep = (step: { messages: [] }) => ({
        messages: [...step.messages, user("Yes")],
      });
      messages.push(...(await turn(run, { model, tools, messages, prepareStep })).responseMessages);
      await turn(open(), { model, tools, messages: [...messages, user("Yes.")] });
      assert.deepEqual(await said(), ["assistant: Hi!", "user: Cancel it.", "user: Yes."]);
      assert.deepEqual(await results(), ["denied", "success"]);
    });

    test("a subagent works in a child run, with the rights of its delegation", async () => {
      const { run, open, said, admin } = await tenant();
      const { tools, paid } = shop();
      await admin("POST", "/admin/prompts/brief/versions", { content: "Look it up." });
      await run.prompt("brief");
      const ask_researcher = ai.tool({
        inputSchema: z.object({}),
        execute: async () => (await turn(run, { model: scripted(refund(5), "No."), tools })).text,
      });
      const model = scripted(call("ask_researcher", {}), "Sorry.");
      await turn(run, { model, tools: { ask_researcher }, messages: [user("Look.")] });
      const { children, toolCalls } = await run.trace();
      const child = await open(children?.[0]?.runId).trace();
      assert.deepEqual([child.agent, child.toolCalls[0]?.result], ["researcher", "denied"]);
      assert.deepEqual([paid, toolCalls[0]?.output, await said()], [[], "No.", ["user: Look."]]);
      assert.equal(child.promptVersion, run.promptVersion);
      assert.ok(child.steps.every(({ userMessages }) => !userMessages.length));
    });

    test("settings that replace the adapter's fail closed, and a step's model is governed", async () => {
      const { run } = await tenant();
      const { tools, paid } = shop();
      const governed = govern(run, { model: scripted(refund(5)), tools, messages: ask });
      const replacing = (more: object) => generate({ ...governed, ...more } as Settings);
      await assert.rejects(replacing({ prepareStep: () => ({}) }), /Give prepareStep/);
      assert.match(shown(await replacing({ toolApproval: () => "approved" })), /was not judged/);
      const bare = govern(run, { model: scripted(refund(6)), messages: ask });
      await assert.rejects(generate({ ...bare, tools } as never), /Give issue_refund to govern/);
      assert.deepEqual(paid, []);
      const prepareStep = () => ({ model: scripted("VOUCHER") });
      await assert.rejects(turn(run, { model: scripted("Fine."), prepareStep }), Denied);
    });
  });
}

test("a paused run resumes in another process", async () => {
  const { run, key, decide, spent } = await tenant();
  const model = scripted(refund(250));
  const paused = await ai.generateText(govern(run, { model, tools: shop().tools, messages: ask }));
  await decide();
  const script = [`${import.meta.dirname}/resume.ts`, JSON.stringify(resuming(paused as Result))];
  const env = { ...process.env, ESCLUSA_KEY: key };
  const { stdout } = await promisify(execFile)("node", script, { env });
  assert.deepEqual(JSON.parse(stdout), { text: "Refunded.", paid: [250] });
  assert.equal(await spent(), 250);
});

test("no part of an answer that is denied, or that breaks off, is streamed", async () => {
  const { run } = await tenant();
  const draft = { type: "reasoning", text: "Say VOUCHER." } as const;
  const broken = { type: "error", error: new Error("Overloaded.") } as const;
  for (const reply of [
    [draft, "Use VOUCHER now."],
    ["Use VOUCHER", broken],
  ]) {
    const seen: unknown[] = [];
    const result = ai.streamText({
      ...govern(run, { model: scripted(reply), prompt: "Any discount?" }),
      onChunk: (chunk) => void seen.push(chunk),
      onError() {},
    });
    for await (const part of result.fullStream) seen.push(part);
    seen.push(await result.toUIMessageStreamResponse({ onError: String }).text());
    assert.match(JSON.stringify(seen), /was not allowed|Overloaded/);
    assert.doesNotMatch(JSON.stringify(seen), /Use |VOUCHER/);
  }
});

test("a tool whose stream is aborted is closed, and its effect is unknown", async () => {
  const { run, results } = await tenant();
  const stop = new AbortController();
  const closed = Promise.withResolvers<void>();
  const echo = ai.tool({
    inputSchema: z.object({}),
    async *execute() {
      try {
        for (;;) yield await new Promise(setImmediate);
      } finally {
        closed.resolve();
      }
    },
  });
  const settings = { model: scripted(call("echo", {})), tools: { echo }, messages: ask };
  const result = ai.streamText({ ...govern(run, settings), abortSignal: stop.signal });
  for await (const part of result.fullStream) if (part.type === "tool-result") stop.abort();
  await closed.promise;
  await run.step({});
  assert.deepEqual(await results(), ["unknown"]);
});

test("the search tool shows passages to the model, and names them in the trace", async () => {
  const { run, admin } = await tenant();
  await admin("PUT", "/documents/docs/returns", { content: "Returns are free." });
  const model = scripted(["returns", "cocoa", " "].map((query) => call("search", { query })));
  const tools = { search: searchTool({ sources: ["docs/*"] }) };
  const { staticToolResults } = await ai.generateText(govern(run, { model, tools, messages: ask }));
  const [found, ...others] = staticToolResults.map(({ output }) => output);
  assert.deepEqual(found, [{ source: "docs/returns", content: "Returns are free." }]);
  assert.match(others.join(), /Nothing was found.*Give a query/);
  assert.deepEqual((await run.trace()).toolCalls[0]?.output, { sources: ["docs/returns"] });
});

test("one agent serves many runs, and its structured answer is checked", async () => {
  const { open, spent } = await tenant();
  const agent = new ai.ToolLoopAgent({
    model: scripted(refund(5), '{"note": "Paid."}', '{"note": "VOUCHER"}'),
    tools: shop().tools,
    output: ai.Output.object({ schema: z.object({ note: z.string() }) }),
    callOptionsSchema: z.object({ ticket: z.string() }),
    prepareCall: ({ options, ...settings }) => govern(open(options.ticket), settings),
  });
  const { output } = await agent.generate({ prompt: "Refund.", options: { ticket: "a" } });
  assert.deepEqual([output.note, await spent()], ["Paid.", 5]);
  await assert.rejects(agent.generate({ prompt: "Code?", options: { ticket: "b" } }), Denied);
  assert.equal((await open("b").trace()).answers[0]?.decision, "deny");
});

test("the tools keep their types", async () => {
  const { run } = await tenant();
  const { staticToolResults } = await ai.generateText(
    govern(
      run,
      {
        model: scripted(refund(5)),
        tools: { issue_refund: shop().tools.issue_refund },
        prompt: "Refund.",
        toolApproval: { issue_refund: ({ amount }) => (amount > 50 ? "denied" : undefined) },
        prepareStep: ({ stepNumber }) => ({ temperature: stepNumber }),
      },
      { idempotencyKeys: { issue_refund: ({ order_id }) => order_id } },
    ),
  );
  assert.equal(staticToolResults[0]?.output.paid satisfies number | undefined, 5);
  assert.throws(() => govern(run, { model: scripted() }, { wait: 5 } as object), /no option wait/);
});
