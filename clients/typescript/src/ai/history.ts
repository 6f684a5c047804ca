/** Which of the messages that a call is started with are new to the gateway. */

import type { ModelMessage } from "ai";
import type { Abortable } from "../connection.ts";
import { EsclusaError } from "../errors.ts";
import type { Message, ReferenceRunTrace } from "../wire.ts";
import type { Gate } from "./gate.ts";

const MASK = /\[masked:[\w:-]+\]/;

/** Reports the end of the history, unless the gateway has it. A model wrote a subagent's. */
export async function hear(gate: Gate, history: ModelMessage[], wait: Abortable): Promise<void> {
  if (gate.caller) return;
  let exchange = lastExchange(history);
  if (exchange.length > 1) {
    try {
      exchange = unrecorded(exchange, recordedIn(await gate.run.trace(wait)));
    } catch (error) {
      if (!(error instanceof EsclusaError)) throw error; // such as for a run that has not begun
    }
  }
  for (const { role, content } of exchange) {
    await gate.run[role === "user" ? "userSaid" : "assistantSaid"](content, wait);
  }
}

/** The user's closing messages, after the one that they answer. */
function lastExchange(history: ModelMessage[]): Message[] {
  const spoken = history.filter(({ role }) => role !== "system");
  const start = spoken.findLastIndex(({ role }) => role !== "user") + 1;
  const exchange = spoken.slice(start).map((m): Message => ({ role: "user", content: textOf(m) }));
  const before = spoken[start - 1];
  if (!exchange.length || before?.role !== "assistant" || !textOf(before).trim()) return exchange;
  return [{ role: "assistant", content: textOf(before) }, ...exchange];
}

/** An assistant's parts are joined as the SDK joins them into the answer. */
function textOf({ role, content }: ModelMessage): string {
  if (typeof content === "string") return content;
  const texts = content.flatMap((part) => (part.type === "text" ? [part.text] : []));
  return texts.join(role === "user" ? "\n" : "");
}

function recordedIn({ steps, answers }: ReferenceRunTrace): Message[] {
  const allowed = new Map(answers.filter((a) => a.decision === "allow").map((a) => [a.step, a]));
  return steps.flatMap(({ step, messages = [] }) => {
    const answer = allowed.get(step);
    return answer ? [...messages, { role: "assistant", content: answer.text }] : messages;
  });
}

/** What is left of the exchange, past the part with which the record ends. */
function unrecorded(exchange: Message[], recorded: Message[]): Message[] {
  for (let overlap = Math.min(exchange.length, recorded.length); overlap > 0; overlap--) {
    if (recorded.slice(-overlap).every((each, n) => isSame(exchange[n], each))) {
      return exchange.slice(overlap);
    }
  }
  return exchange;
}

/** The record has its credentials masked, and no NUL or half a character. */
function isSame(given: Message | undefined, recorded: Message): boolean {
  if (given?.role !== recorded.role) return false;
  const text = given.content.toWellFormed().replaceAll("\0", "\ufffd");
  const [first = "", ...rest] = recorded.content.split(MASK);
  return rest.length ? text.startsWith(first) && text.endsWith(rest.at(-1) ?? "") : text === first;
}
