import { Channel } from "./channel.ts";
import { type ClientOptions, Connection } from "./connection.ts";
import { EsclusaError, refuseOthers } from "./errors.ts";
import type { RunOptions } from "./options.ts";
import { Outbox } from "./reports.ts";
import { Run } from "./run.ts";
import { isPlain } from "./values.ts";

/** A gateway and a key. It caches no decision, and it fails closed. Keep one for the process. */
export class Esclusa {
  readonly #connection: Connection;
  readonly #outbox = new Outbox();

  constructor(options: ClientOptions = {}) {
    if (!isPlain(options)) throw new EsclusaError("Write new Esclusa({ url, key }).");
    refuseOthers("Esclusa", options, ["url", "key", "timeoutMs", "retries", "fetch"]);
    this.#connection = new Connection(options);
  }

  /** Sends nothing yet. The same `id` goes on with the same run, from any process. */
  run(id: string | undefined, options: RunOptions): Run;
  run(options: RunOptions): Run;
  run(first?: string | RunOptions, second: RunOptions = {}): Run {
    const [id, options] = isPlain(first) ? [undefined, first] : [first, second];
    if (id === Object(id)) throw new TypeError("Give a run's id as text.");
    const runId = String(id ?? "") || `run_${crypto.randomUUID().replaceAll("-", "")}`;
    return new Run(this, new Channel(this.#connection, this.#outbox, runId, options), options);
  }
}
