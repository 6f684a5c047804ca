/** What guarded functions, delegations and the adapter all need to know about a tool call. */

import { Denied, NoEffect } from "./errors.ts";
import type { Failing, ResultStatus } from "./options.ts";
import { derivedId, structured } from "./values.ts";
import type { Check, DelegatedBy } from "./wire.ts";

export type Granted = Check & { callId: string };

export interface Child {
  runId: string;
  delegatedBy: DelegatedBy;
}

/** An error proves nothing about what a tool did, unless the tool's author says that it does. */
export function statusOf(error: unknown, { noEffect }: Failing): ResultStatus {
  try {
    return error instanceof NoEffect || noEffect?.(error) === true ? "failed" : "unknown";
  } catch {
    return "unknown"; // the tool's own error is the one to pass on
  }
}

/** Finds a call's child again, from any process, with nothing saved but the call itself. */
export async function childOf(runId: string, call: Granted, args: unknown): Promise<Child> {
  const { callId, subject } = call;
  return {
    runId: await derivedId("run", runId, callId, subject, structured(args) ?? {}),
    delegatedBy: { runId, callId },
  };
}

/**
 * The check of a delegation that was granted before and has not ended. Any other error is thrown.
 * Going on grants nothing again: the child is the same run, which repeats no write of its own.
 */
export function resumed(error: unknown, runId: string): Granted {
  if (error instanceof Denied && error.check.delegatesTo && error.has("duplicate_call")) {
    const { original, callId } = error.check;
    if (original?.runId === runId && original.callId === callId && original.result === "pending") {
      return { ...error.check, callId };
    }
  }
  throw error;
}
