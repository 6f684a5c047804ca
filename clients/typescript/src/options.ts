/** The shapes that a caller fills in. */

import type { Abortable } from "./connection.ts";
import type { Esclusa } from "./esclusa.ts";
import type {
  FinalAnswer,
  FoundPassage,
  MemoryWrite,
  Prediction,
  Retrieval,
  Step,
  ToolResult,
} from "./wire.ts";

type Dated<T, K extends keyof T> = Omit<T, K> & { [key in K]?: T[key] | Date };

export type ResultStatus = ToolResult["status"];
export type Ending = "completed" | "refused" | "policy_blocked" | "evidence_missing" | "failed";
export type PromptContent = string | { role: string; content: string; name?: string }[];
export type Source = Dated<Retrieval, "updatedAt">;

export interface RunOptions
  extends Pick<
    Step,
    "agent" | "roles" | "goal" | "route" | "model" | "promptVersion" | "parentRunId" | "delegatedBy"
  > {
  /** Who or what the run acts for. Only a child needs none. */
  user?: string | undefined;
  /** Needed unless the key pins it, as is `agent`. */
  tenant?: string | undefined;
  /** Joins the run's steps to your trace. */
  traceparent?: string | undefined;
}

export interface Waiting extends Abortable {
  /** How long an escalation waits for its approval. 0 by default. */
  waitMs?: number | undefined;
}

export interface CallOptions extends Waiting {
  callId?: string | undefined;
  /** Names one write across all of the tenant's runs. */
  idempotencyKey?: string | undefined;
}

export interface Failing {
  /** Whether an error proves that the tool did nothing, as `NoEffect` does. */
  noEffect?: ((error: unknown) => boolean) | undefined;
}

export interface ToolOptions<Args> extends Waiting, Failing {
  idempotencyKey?: ((args: Args) => string) | undefined;
}

export interface DelegateOptions extends CallOptions, Failing {
  /** One with the child's key, if this run's key pins its agent. */
  client?: Esclusa | undefined;
  child?: RunOptions | undefined;
}

export interface MemoryOptions extends Waiting, Omit<MemoryWrite, "content"> {}

export interface AnswerOptions extends Waiting, Omit<FinalAnswer, "text"> {}

export interface PredictOptions
  extends Abortable,
    Dated<Omit<Prediction, "name" | "statement">, "due"> {}

export interface GradeOptions extends Abortable {
  callId?: string | undefined;
  comment?: string | undefined;
}

export interface SearchOptions extends Abortable {
  /** 5 by default. */
  limit?: number | undefined;
  /** Only those that match one of these. `*` matches any characters. */
  sources?: string[] | undefined;
}

export interface RecallOptions extends Omit<SearchOptions, "sources"> {
  kind?: string | undefined;
  key?: string | undefined;
}

export interface Memory extends FoundPassage {
  id: string;
  kind: string;
  key?: string;
  data?: unknown;
  trusted: boolean;
}
