/** The SDK asks `toolApproval` about a call and runs it later. A grant joins the two. */

import type {
  GenericToolApprovalFunction,
  ModelMessage,
  ToolApprovalConfiguration,
  ToolApprovalStatus,
  ToolSet,
} from "ai";
import { statusOf } from "../calls.ts";
import type { Abortable } from "../connection.ts";
import { ApprovalPending, EsclusaError, NotAllowed } from "../errors.ts";
import type { Failing } from "../options.ts";
import { exactly, structured } from "../values.ts";
import { type Call, type Gate, type Grant, type Origin, runningTool } from "./gate.ts";

type Approval = GenericToolApprovalFunction<ToolSet, never, never>;
type Question = Parameters<Approval>[0];
type Execute = NonNullable<ToolSet[string]["execute"]>;

/** A grant that no tool has used yet. `reply` is the same for all the calls of one reply. */
type Unused = Grant & { call: string; reply: object };

export class Tools {
  readonly governed: ToolSet;
  readonly #gate: Gate;
  readonly #own: ToolApprovalConfiguration<ToolSet, never> | undefined;
  readonly #signal: AbortSignal | undefined;
  readonly #unused = new Set<Unused>();

  constructor(
    gate: Gate,
    tools: ToolSet,
    own?: ToolApprovalConfiguration<ToolSet, never>,
    signal?: AbortSignal,
  ) {
    this.#gate = gate;
    this.#own = own;
    this.#signal = signal;
    this.governed = Object.fromEntries(
      Object.entries(tools).map(([name, tool]) => [
        name,
        tool.execute ? { ...tool, execute: this.#guard(name, tool.execute.bind(tool)) } : tool,
      ]),
    ) as ToolSet;
  }

  /** An error here ends the SDK's call, so the reply's earlier grants will never be used. */
  readonly approval: Approval = async (question) => {
    const { toolCallId } = question.toolCall;
    const resuming = resumedIn(question.messages);
    const fresh = resuming.has(toolCallId) ? undefined : this.#gate.origins.get(toolCallId);
    const origin = fresh ?? { signal: this.#signal };
    try {
      return await this.#rule(question, resuming, origin);
    } catch (error) {
      const lost = [...this.#unused].filter(({ reply }) => reply === question.messages);
      for (const grant of lost) this.#unused.delete(grant);
      await Promise.all(
        lost.map(({ run, callId }) => run.report(callId, "failed", "It was not run.", origin)),
      );
      throw error;
    }
  };

  async #rule(
    question: Question,
    resuming: Set<string>,
    origin: Origin,
  ): Promise<ToolApprovalStatus> {
    const { toolCall: call, tools, messages } = question;
    const isResumed = resuming.has(call.toolCallId);
    const own = await ownRuling(this.#own, question);
    const type = typeof own === "object" ? own.type : own;
    if (type === "denied" || (type === "user-approval" && !isResumed)) return own;
    const runsHere = tools?.[call.toolName]?.execute && !call.providerExecuted;
    if (!runsHere || origin.isCutOff) return own;
    if (!Object.hasOwn(this.governed, call.toolName)) {
      throw new EsclusaError(
        `Give ${call.toolName} to govern(), or its result cannot be reported.`,
      );
    }

    let identity: string;
    try {
      identity = identityOf(call);
    } catch (error) {
      return { type: "denied", reason: (error as Error).message }; // the model can put it right
    }
    if (isResumed && resuming.size > 1) await this.#requireDecided(resuming, messages, origin);
    try {
      this.#unused.add({
        ...(await this.#gate.checkCall(call, origin)),
        call: identity,
        reply: messages,
      });
      return own;
    } catch (error) {
      if (!(error instanceof NotAllowed)) throw error;
      if (!(error instanceof ApprovalPending) || this.#gate.caller) {
        return { type: "denied", reason: error.message };
      }
      await this.#gate.options.onPause?.(error.check);
      if (isResumed) throw error; // the SDK would take a second pause for a yes
      return { type: "user-approval", reason: error.message };
    }
  }

  /** Calls resume together or not at all, so that none uses up its approval and is not run. */
  async #requireDecided(callIds: Set<string>, reply: object, wait: Abortable): Promise<void> {
    if ([...this.#unused].some((grant) => grant.reply === reply)) return;
    const { approvals, policyChecks } = await this.#gate.run.trace(wait);
    const pending = new Map(approvals.filter((a) => a.status === "pending").map((a) => [a.id, a]));
    for (const { callId, approvalId } of policyChecks) {
      const held = callId && callIds.has(callId) && pending.get(approvalId ?? "");
      if (!held) continue;
      const { id, role, expiresAt, boundary, subject, reasons } = held;
      const check = { boundary, subject, callId, reasons, approval: { id, role, expiresAt } };
      throw new ApprovalPending({ ...check, decision: "escalate" });
    }
  }

  /** Not async, since the SDK tells a tool that streams by what it returns at once. */
  #guard(toolName: string, execute: Execute): Execute {
    return (input, options) => {
      const call = identityOf({ toolCallId: options.toolCallId, toolName, input });
      const grant = [...this.#unused].find((each) => each.call === call);
      if (!grant) {
        throw new EsclusaError(
          `${toolName} was not judged with these arguments. Give toolApproval to govern().`,
        );
      }
      this.#unused.delete(grant);
      const execution = new Execution(grant, this.#gate.options, { signal: options.abortSignal });
      let result: unknown;
      try {
        result = runningTool.run(grant, execute, input as never, options as never);
      } catch (error) {
        result = Promise.reject(error);
      }
      return isAsyncIterable(result) ? execution.streamed(result) : execution.awaited(result);
    };
  }
}

/** Reports how a tool ends. */
class Execution {
  readonly #grant: Grant;
  readonly #failing: Failing;
  readonly #wait: Abortable;

  constructor(grant: Grant, failing: Failing, wait: Abortable) {
    this.#grant = grant;
    this.#failing = failing;
    this.#wait = wait;
  }

  async awaited(result: unknown): Promise<unknown> {
    const output = await Promise.resolve(result).catch((error) => this.#fail(error));
    const { run, callId } = this.#grant;
    await run.report(callId, "success", structured(output), this.#wait);
    return output;
  }

  /** The last value is the result. */
  async *streamed(outputs: AsyncIterable<unknown>): AsyncGenerator<unknown> {
    const iterator = outputs[Symbol.asyncIterator]();
    const next = async () => runningTool.run(this.#grant, () => iterator.next());
    let last: unknown;
    for (;;) {
      const { done, value } = await next().catch((error) => this.#fail(error));
      if (done) break;
      last = value;
      let isWanted = false;
      try {
        yield value;
        isWanted = true;
      } finally {
        if (!isWanted) await this.#abandon(iterator);
      }
    }
    await this.awaited(last);
  }

  /** The SDK stops reading when its stream is aborted. The tool must still get to clean up. */
  async #abandon(iterator: AsyncIterator<unknown>): Promise<void> {
    const { run, callId } = this.#grant;
    await run.report(callId, "unknown", "It was stopped before it ended.", this.#wait);
    await runningTool.run(this.#grant, () => iterator.return?.());
  }

  async #fail(error: unknown): Promise<never> {
    const { run, callId } = this.#grant;
    await run.report(callId, statusOf(error, this.#failing), error, this.#wait);
    throw error;
  }
}

/** What the SDK would have ruled with the application's own `toolApproval` and `needsApproval`. */
async function ownRuling(
  own: ToolApprovalConfiguration<ToolSet, never> | undefined,
  question: Question,
): Promise<ToolApprovalStatus> {
  if (typeof own === "function") return own(question);
  const { toolCall, tools, toolsContext, messages, runtimeContext } = question;
  const { toolCallId, toolName, input } = toolCall;
  const context = toolsContext?.[toolName];
  const rule = own && Object.hasOwn(own, toolName) ? own[toolName] : undefined;
  if (typeof rule === "function") {
    return rule(input, { toolCallId, messages, toolContext: context, runtimeContext });
  }
  if (rule) return rule;
  const needs = tools?.[toolName]?.needsApproval;
  const asking = { toolCallId, messages, context };
  const isNeeded = typeof needs === "function" ? await needs(input as never, asking) : needs;
  return isNeeded ? "user-approval" : undefined;
}

/** The ids of the paused calls that the last message lets go on. */
function resumedIn(messages: ModelMessage[]): Set<string> {
  const last = messages.at(-1);
  if (last?.role !== "tool") return new Set();
  const approved = new Set<string>();
  const ended = new Set<string>();
  for (const part of last.content) {
    if (part.type === "tool-result") ended.add(part.toolCallId);
    else if (part.approved) approved.add(part.approvalId);
  }
  return new Set(
    messages
      .flatMap(({ role, content }) =>
        role === "assistant" && Array.isArray(content) ? content : [],
      )
      .filter((part) => part.type === "tool-approval-request")
      .filter(({ approvalId, toolCallId }) => approved.has(approvalId) && !ended.has(toolCallId))
      .map(({ toolCallId }) => toolCallId),
  );
}

function identityOf({ toolCallId, toolName, input }: Call): string {
  return exactly({ toolCallId, toolName, input });
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof Object(value)[Symbol.asyncIterator] === "function";
}
