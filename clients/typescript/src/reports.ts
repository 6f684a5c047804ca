/** Reports of what has happened. One bad value must cost neither its neighbours nor later steps. */

import { Refused, warn } from "./errors.ts";
import type { Message, ToolResult, Usage } from "./wire.ts";

/** Plain JSON, so that sending it can fail only at the gateway. */
export type Report = { messages: [Message] } | { usage: Usage } | { toolResults: [ToolResult] };

export type Deliver = (report: Report, transmission: string) => Promise<unknown>;

interface Waiting {
  report: Report;
  transmission: string;
  deliver: Deliver;
}

interface Queue {
  waiting: Waiting[];
  sending?: Promise<void> | undefined;
}

const TOO_MUCH = [400, 413, 422];
const RUNS_KEPT = 1024;
/** Takes a refused message's turn, or else an earlier yes would still be the user's last word. */
const UNRECORDED = "[This message could not be recorded.]";

/** A client's undelivered reports, by run. A server may make a new `Run` for every request. */
export class Outbox {
  readonly #queues = new Map<string, Queue>();

  add(run: string, report: Report, deliver: Deliver): void {
    const queue = this.#queues.get(run) ?? { waiting: [] };
    queue.waiting.push({ report, transmission: crypto.randomUUID(), deliver });
    this.#queues.delete(run); // so that the least recently used comes first
    this.#queues.set(run, queue);
    for (const [oldest, { sending }] of this.#queues) {
      if (this.#queues.size <= RUNS_KEPT || sending) break;
      this.#queues.delete(oldest);
      warn(`The undelivered reports of the run ${oldest} were dropped.`);
    }
  }

  /** Callers side by side share one delivery. */
  async flush(run: string): Promise<void> {
    const queue = this.#queues.get(run);
    if (!queue) return;
    queue.sending ??= this.#send(run, queue);
    await queue.sending;
  }

  /** In order, since a result belongs to the latest call with its id. */
  async #send(run: string, queue: Queue): Promise<void> {
    try {
      for (let first = queue.waiting[0]; first; first = queue.waiting[0]) {
        const { report, transmission, deliver } = first;
        const rest = await deliver(report, transmission).then(
          () => [],
          (error) => {
            if (!(error instanceof Refused)) throw error;
            warn(`A report of the run ${run} was refused: ${error.detail}`);
            return TOO_MUCH.includes(error.status) ? partsOf(report) : [];
          },
        );
        const parts = rest.map((part) => ({
          report: part,
          transmission: crypto.randomUUID(),
          deliver,
        }));
        queue.waiting.splice(0, 1, ...parts);
      }
      this.#queues.delete(run);
    } finally {
      queue.sending = undefined;
    }
  }
}

/** What may still be accepted when the whole was refused. */
function partsOf(report: Report): Report[] {
  if ("usage" in report) {
    const amounts = Object.entries(report.usage);
    return amounts.length > 1 ? amounts.map(([name, n]) => ({ usage: { [name]: n } })) : [];
  }
  if ("toolResults" in report) {
    const [{ output, ...bare }] = report.toolResults;
    return output === undefined ? [] : [{ toolResults: [bare] }];
  }
  const [{ role, content }] = report.messages;
  return content === UNRECORDED ? [] : [{ messages: [{ role, content: UNRECORDED }] }];
}
