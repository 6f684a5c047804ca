import { type Child, childOf, type Granted, resumed, statusOf } from "./calls.ts";
import { type Channel, noDecision } from "./channel.ts";
import type { Abortable, Request } from "./connection.ts";
import {
  ApprovalPending,
  EsclusaError,
  explain,
  NoEffect,
  refuseOthers,
  Unreachable,
  warn,
} from "./errors.ts";
import type { Esclusa } from "./esclusa.ts";
import { asMemories, named, passagesIn } from "./findings.ts";
import type * as given from "./options.ts";
import { copy, exactly, roughly } from "./values.ts";
import type * as wire from "./wire.ts";

const SOURCES_A_STEP = 100;
const NAMES_A_URL = 20;

/**
 * One task of one agent, for one user. Each `check…` resolves only to an allow. It rejects with
 * `Denied`, or with `ApprovalPending` if nobody has decided within `waitMs`.
 */
export class Run {
  readonly id: string;
  /** On a child: send it to another process, whose `run({ delegatedBy })` then does the work. */
  readonly delegatedBy: wire.DelegatedBy | undefined;
  readonly #client: Esclusa;
  readonly #channel: Channel;
  readonly #options: given.RunOptions;
  #answer: string | undefined;
  #hasBegun = false;

  /** @internal */
  constructor(client: Esclusa, channel: Channel, options: given.RunOptions) {
    this.id = channel.identity.runId;
    this.delegatedBy = channel.identity.delegatedBy ?? undefined;
    this.#client = client;
    this.#channel = channel;
    this.#options = copy(options);
  }

  /** What its steps name, as `prompt` left it. */
  get promptVersion(): string | undefined {
    return this.#channel.identity.promptVersion ?? undefined;
  }

  /** Guards a function: ask, run, report. It is run with a copy of the arguments, as judged. */
  tool<Args, Output>(
    name: string,
    fn: (args: Args) => Output,
    options: given.ToolOptions<Args> = {},
  ): (args: Args, options?: given.Waiting) => Promise<Awaited<Output>> {
    if (typeof name !== "string" || typeof fn !== "function") {
      throw new TypeError('Write run.tool("its_name", fn).');
    }
    refuseOthers("tool", options, ["idempotencyKey", "noEffect", "waitMs", "signal"]);
    return async (args, now = {}): Promise<Awaited<Output>> => {
      const { signal = options.signal, waitMs = options.waitMs } = now;
      const judged = exactly(args);
      const own = copy(args);
      const idempotencyKey = options.idempotencyKey?.(own);
      const { callId } = await this.checkCall(name, own, { idempotencyKey, waitMs, signal });
      let output: Awaited<Output>;
      try {
        // An object with a `toJSON` of its own, such as a URL, is not copied.
        if (exactly(own) !== judged) throw new NoEffect("The arguments changed during the check.");
        output = await fn(own);
      } catch (error) {
        await this.report(callId, statusOf(error, options), error, { signal });
        throw error;
      }
      await this.report(callId, "success", output, { signal });
      return output;
    };
  }

  /** Then `report` how the call ended, under its `callId`. */
  async checkCall(name: string, args: unknown, options: given.CallOptions = {}): Promise<Granted> {
    const { waitMs, signal, ...ids } = options;
    const toolCalls = [{ ...ids, name, arguments: args ?? {} }];
    const check = await this.#channel.require({ toolCalls }, { waitMs, signal });
    if (!check.callId) throw noDecision();
    return { ...check, callId: check.callId };
  }

  checkSource(source: given.Source, options: given.Waiting = {}): Promise<wire.Check> {
    return this.#channel.require({ retrieval: [source] }, options);
  }

  /** If the check's `content` is set, the write was redacted: store that instead. */
  checkMemory(content: string, options: given.MemoryOptions = {}): Promise<wire.Check> {
    const { waitMs, signal, ...write } = options;
    return this.#channel.require({ memoryWrites: [{ ...write, content }] }, { waitMs, signal });
  }

  /** Show the answer only after this resolves. */
  async checkAnswer(text: string, options: given.AnswerOptions = {}): Promise<wire.Check> {
    const { waitMs, signal, ...rest } = options;
    const finalAnswer = { ...rest, text };
    const check = await this.#channel.require({ finalAnswer }, { waitMs, signal });
    this.#answer = text;
    return check;
  }

  /** The items that may enter the context. */
  async filter<Item>(
    items: Iterable<Item>,
    describe: (item: Item) => given.Source,
    options: Abortable = {},
  ): Promise<Item[]> {
    const admitted: Item[] = [];
    for (const batch of batches([...items], SOURCES_A_STEP)) {
      const retrieval = batch.map((item) => describe(item));
      const { checks } = await this.#channel.step({ retrieval }, options);
      if (checks.length !== batch.length) throw noDecision();
      admitted.push(...batch.filter((_, n) => checks[n]?.decision === "allow"));
    }
    return admitted;
  }

  /** What this run may read, the best first. Rejects with `Denied` if it may read no more. */
  async search(query: string, options: given.SearchOptions = {}): Promise<wire.FoundPassage[]> {
    const { signal, ...wanted } = options;
    return passagesIn(await this.#channel.search({ ...wanted, query }, { signal }));
  }

  /** The user's kept memories: the best for `query`, or the newest of a `kind` or `key`. */
  async recall(query = "", options: given.RecallOptions = {}): Promise<given.Memory[]> {
    return asMemories(await this.search(query, { ...options, sources: ["memory/*"] }));
  }

  /** Any sections of `POST /evaluate`, spelt as there. A denial is returned, not thrown. */
  step(sections: wire.Step, options: Abortable = {}): Promise<wire.Evaluation> {
    return this.#channel.step(sections, options);
  }

  /** Asks, does `work` in the child run, and reports what it returns, or else its last answer. */
  async delegate<Output>(
    name: string,
    args: unknown,
    work: (child: Run) => Output,
    options: given.DelegateOptions = {},
  ): Promise<Awaited<Output>> {
    const { client = this.#client, child: stated, noEffect, ...asking } = options;
    const judged: unknown = JSON.parse(exactly(args ?? {}));
    const call = await this.checkCall(name, judged, asking).catch((e) => resumed(e, this.id));
    if (!call.delegatesTo) {
      await this.report(call.callId, "failed", "The tool does not delegate.", asking);
      throw new EsclusaError(`${name} does not delegate. Give it \`delegates\` in esclusa.yaml.`);
    }
    const { runId, delegatedBy } = await childOf(this.id, call, judged);
    const { tenant, traceparent } = this.#options;
    let output: Awaited<Output>;
    let child: Run;
    try {
      child = client.run(runId, { tenant, traceparent, ...stated, delegatedBy });
      output = await work(child);
    } catch (error) {
      // Paused work leaves the call open.
      if (error instanceof ApprovalPending) throw error;
      await this.report(call.callId, statusOf(error, { noEffect }), error, asking);
      throw error;
    }
    await this.report(call.callId, "success", output ?? child.#answer, asking);
    return output;
  }

  /** @internal The run in which an agent that was given this one works, if it is delegated to. */
  asChild({ runId, delegatedBy }: Child): Run {
    const { promptVersion } = this;
    return this.#client.run(runId, {
      ...this.#options,
      agent: undefined,
      promptVersion,
      delegatedBy,
    });
  }

  /** Like every report, it never rejects. */
  async report(
    callId: string,
    status: given.ResultStatus,
    output?: unknown,
    options: Abortable = {},
  ): Promise<void> {
    const result = roughly({ callId, status }) as wire.ToolResult;
    const toolResults: [wire.ToolResult] = [{ ...result, output: roughly(named(output)) }];
    await this.#channel.observe({ toolResults }, options);
  }

  /** What the model used since the last report. Give an exact cost as text. */
  async reportUsage(used: wire.Usage, options: Abortable = {}): Promise<void> {
    const { tokens, costUsd } = used ?? {};
    if ((tokens ?? costUsd ?? null) === null) return warn("A usage had no tokens and no costUsd.");
    // A price that was divided can have more places than the gateway keeps.
    const cost = typeof costUsd === "number" ? Number(costUsd.toFixed(30)) : costUsd;
    const usage = { tokens: roughly(tokens) ?? 0, costUsd: roughly(cost) ?? 0 } as wire.Usage;
    await this.#channel.observe({ usage }, options);
  }

  userSaid(text: string, options: Abortable = {}): Promise<void> {
    return this.#said("user", text, options);
  }

  /** For what the user was shown without `checkAnswer`, which records an allowed answer. */
  assistantSaid(text: string, options: Abortable = {}): Promise<void> {
    return this.#said("assistant", text, options);
  }

  /** Says what the agent expects, for good. A boolean grade of that name settles it. */
  async predict(name: string, statement: string, options: given.PredictOptions = {}) {
    const { signal, ...rest } = options;
    const predictions = [{ ...rest, name, statement }];
    const { decision, reasons } = await this.#channel.step({ predictions }, { signal });
    if (decision === "deny") throw new EsclusaError(explain(reasons));
  }

  /** Says how the run went, or one call of it. */
  grade(name: string, value: number | boolean, options: given.GradeOptions = {}): Promise<void> {
    const { signal, ...rest } = options;
    return this.#channel.post("grades", { ...rest, name, value }, { signal });
  }

  close(status: given.Ending, reason: string, options: Abortable = {}): Promise<void> {
    return this.#channel.post("close", { status, reason }, options);
  }

  async trace({ signal }: Abortable = {}): Promise<wire.ReferenceRunTrace> {
    const trace: object = await this.#channel.get({ path: ["runs", this.id], signal });
    return trace as wire.ReferenceRunTrace;
  }

  /** The text, or the list of messages, for this run. Its steps then name that version. */
  async prompt(name: string, { signal }: Abortable = {}): Promise<given.PromptContent> {
    const request = { path: ["prompts", name], query: { runId: this.id }, signal };
    const { promptVersion, content }: Partial<wire.Prompt> = await this.#channel.get(request);
    if (!promptVersion || !content) throw new Unreachable("The answer was no prompt.");
    this.#channel.identity.promptVersion = promptVersion;
    return content as given.PromptContent;
  }

  /** Those worth showing to the model. A call must still be checked. */
  tools({ signal }: Abortable = {}): Promise<wire.GrantedTool[]> {
    return this.#granted({ path: ["tools"], signal });
  }

  /** Those of `names` that are worth showing to the model. It admits none of them. */
  async sources(names: string[], { signal }: Abortable = {}): Promise<wire.GrantedSource[]> {
    const listed: wire.GrantedSource[][] = [];
    for (const name of batches(names, NAMES_A_URL)) {
      listed.push(await this.#granted({ path: ["sources"], query: { name }, signal }));
    }
    return listed.flat();
  }

  /** Those that this run may delegate to now. */
  agents({ skill, signal }: Abortable & { skill?: string } = {}): Promise<wire.ListedAgent[]> {
    return this.#granted({ path: ["agents"], query: { skill }, signal });
  }

  async #granted<Item>(request: Request): Promise<Item[]> {
    if (this.delegatedBy && !this.#hasBegun) {
      await this.step({}, request); // until then, the gateway knows nothing of what is above it
      this.#hasBegun = true;
    }
    const { agent, roles } = this.#channel.identity;
    const query = { agent, role: roles, runId: this.delegatedBy && this.id, ...request.query };
    const { items } = await this.#channel.get({ ...request, query });
    if (Array.isArray(items)) return items;
    throw new Unreachable("The answer was no list, so nothing is allowed.");
  }

  async #said(role: wire.Message["role"], content: string, options: Abortable): Promise<void> {
    if (typeof content !== "string") return warn("A message that is not text was left out.");
    await this.#channel.observe({ messages: [{ role, content }] }, options);
  }
}

function* batches<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
