/** The answer to a search, as the caller wants it. */

import { Denied, EsclusaError, objections } from "./errors.ts";
import type { Memory } from "./options.ts";
import type { Evaluation, FoundPassage } from "./wire.ts";

export type Shown = Pick<Memory, "source" | "content" | "data">;

const found = new WeakSet<Shown>();

/** A run that was stopped, or has spent its budget, must not think that nothing matches. */
export function passagesIn(reply: Evaluation & { passages: FoundPassage[] }): FoundPassage[] {
  const { passages, decision, checks, reasons = [] } = reply;
  if (!passages.length && decision === "deny") {
    if (objections(reasons).length) {
      throw new Denied({ boundary: "retrieval", subject: "search", decision, reasons });
    }
    for (const denial of checks.map((check) => new Denied(check))) {
      if (denial.has("budget_exceeded", "policy_error")) throw denial;
    }
  }
  for (const passage of passages) found.add(passage);
  return passages;
}

export function asMemories(passages: FoundPassage[]): Memory[] {
  return passages.map((passage) => {
    if (typeof passage.metadata.trusted !== "boolean") {
      throw new EsclusaError("memory/* holds documents. Set `memory: {keep: true}`.");
    }
    return Object.assign(passage, { ...passage.metadata, ...passage }) as Memory;
  });
}

export function forAModel({ source, content, metadata }: FoundPassage): Shown {
  const data = source.startsWith("memory/") ? metadata.data : null;
  const shown = { source, content, ...((data ?? null) !== null && { data }) };
  found.add(shown);
  return shown;
}

/**
 * Passages are evidence already. A copy in a call's result would take that tool's trust in place
 * of its source's, and would outlast a deleted memory. So the result only names them.
 */
export function named(output: unknown): unknown {
  const arePassages = Array.isArray(output) && output.length && output.every((x) => found.has(x));
  return arePassages ? { sources: output.map((passage) => passage.source) } : output;
}
