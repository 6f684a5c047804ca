/** A run, in the terms in which the AI SDK describes calls and answers. */

import { AsyncLocalStorage } from "node:async_hooks";
import type { InferToolInput, ToolSet } from "ai";
import { type Child, childOf, resumed } from "../calls.ts";
import type { Abortable } from "../connection.ts";
import { ApprovalPending, Denied, NotAllowed, refuseOthers } from "../errors.ts";
import type { Failing } from "../options.ts";
import type { Run } from "../run.ts";
import { derivedId } from "../values.ts";
import type { Check, Citation } from "../wire.ts";

export interface GovernOptions<TOOLS extends ToolSet = ToolSet> extends Failing {
  /** For each tool, what names its write across all of the tenant's runs. */
  idempotencyKeys?: { [Name in keyof TOOLS]?: (input: InferToolInput<TOOLS[Name]>) => string };
  /** Finds the citations in an answer. Without it, an answer has none. */
  cite?: (text: string) => Citation[];
  /** How long an answer, or a subagent's call, waits for its approval. Neither can pause. */
  waitMs?: number;
  /** Told of each call that pauses. `check.approval` has the id to decide. */
  onPause?: (check: Check) => unknown;
}

export interface Call {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

export interface Grant {
  run: Run;
  /** The id to report under. */
  callId: string;
  /** Where an agent that the tool runs belongs: the call's own child, or else the caller's. */
  child: Child | undefined;
}

/** What the SDK does not tell `toolApproval` about the reply that a call came in. */
export interface Origin extends Abortable {
  /** The SDK asks about the calls of a reply that was cut short, but runs none. */
  isCutOff?: boolean;
}

/** Set while a governed tool runs, for the agents that it starts. */
export const runningTool = new AsyncLocalStorage<Grant>();

export class Gate {
  readonly options: GovernOptions;
  /** By the id of each call that a model has made. */
  readonly origins = new Map<string, Origin>();
  readonly #run: Run;
  readonly #madeIn = runningTool.getStore();

  constructor(run: Run, options: GovernOptions) {
    refuseOthers("govern", options, ["idempotencyKeys", "noEffect", "cite", "onPause", "waitMs"]);
    this.options = options;
    this.#run = run;
  }

  /** The call within which this agent runs, if it is a subagent. */
  get caller(): Grant | undefined {
    return runningTool.getStore() ?? this.#madeIn;
  }

  /** A subagent is often given its parent's run, so the delegation says which run it is. */
  get run(): Run {
    const child = this.caller?.child;
    return child ? this.#run.asChild(child) : this.#run;
  }

  /** Some models give every call one id. While another call holds it, this one takes a spare. */
  async checkCall({ toolCallId, toolName, input }: Call, { signal }: Abortable): Promise<Grant> {
    const { run, caller } = this;
    const keys = this.options.idempotencyKeys ?? {};
    const idempotencyKey = Object.hasOwn(keys, toolName) ? keys[toolName]?.(input) : undefined;
    const waitMs = caller && this.options.waitMs;
    const ask = (callId: string) =>
      run.checkCall(toolName, input, { callId, idempotencyKey, waitMs, signal });
    const call = await ask(toolCallId)
      .catch(async (error) => {
        if (!(error instanceof Denied && error.has("call_id_conflict"))) throw error;
        return ask(await derivedId("call", toolName, input, toolCallId));
      })
      .catch((error) => resumed(error, run.id));
    const child = call.delegatesTo ? await childOf(run.id, call, input) : caller?.child;
    return { run, callId: call.callId, child };
  }

  async checkAnswer(text: string, { signal }: Abortable): Promise<void> {
    const { cite, waitMs } = this.options;
    try {
      await this.run.checkAnswer(text, { citations: cite?.(text), waitMs, signal });
    } catch (error) {
      if (!(error instanceof NotAllowed)) throw error;
      // A stream may carry an error's message to the user, and the reasons may quote the answer.
      throw error instanceof ApprovalPending
        ? new ApprovalPending(error.check, "The answer is waiting for an approval.")
        : new Denied(error.check, "The answer was not allowed.");
    }
  }
}
