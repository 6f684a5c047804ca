/** A run's line to the gateway: who it is, and its steps in the order that rules need. */

import { type Abortable, type Connection, type Request, unlessAborted } from "./connection.ts";
import { ApprovalPending, Denied, EsclusaError, Unreachable, warn } from "./errors.ts";
import type { RunOptions, Waiting } from "./options.ts";
import type { Outbox, Report } from "./reports.ts";
import { exactly } from "./values.ts";
import type { Check, Evaluation, FoundPassage, Step } from "./wire.ts";

const LONGEST_POLL_MS = 30_000;
const TRACEPARENT = /^[ -~]+$/;

export class Channel {
  readonly identity: Step & { runId: string };
  readonly #connection: Connection;
  readonly #outbox: Outbox;
  readonly #headers: Record<string, string>;
  readonly #name: string;

  constructor(connection: Connection, outbox: Outbox, runId: string, options: RunOptions) {
    const { user, tenant, traceparent, ...rest } = options;
    // An option that the gateway does not know goes with the rest, to be refused by its name.
    this.identity = JSON.parse(exactly({ userOrEvent: user, tenantId: tenant, ...rest, runId }));
    this.#connection = connection;
    this.#outbox = outbox;
    this.#headers = traceparent && TRACEPARENT.test(traceparent) ? { traceparent } : {};
    this.#name = JSON.stringify(this.identity.tenantId ? [this.identity.tenantId, runId] : runId);
  }

  get(request: Request): Promise<Record<string, unknown>> {
    const query = { tenantId: this.identity.tenantId, ...request.query };
    return this.#connection.send({ ...request, query });
  }

  /** To a route under the run's own. */
  async post(route: string, content: object, { signal }: Abortable): Promise<void> {
    const [body, path] = [exactly(content), ["runs", this.identity.runId, route]];
    await this.#catchUp(signal);
    await this.#connection.send({
      path,
      query: { tenantId: this.identity.tenantId },
      body,
      signal,
    });
  }

  /** The sections are written down at once, so what the caller changes later is not judged. */
  async step(sections: object, { signal }: Abortable): Promise<Evaluation> {
    const body = exactly({ ...this.identity, ...sections });
    await this.#catchUp(signal);
    return this.#evaluate("evaluate", body, crypto.randomUUID(), signal);
  }

  async search(wanted: object, { signal }: Abortable) {
    const body = exactly({ ...this.identity, ...wanted });
    await this.#catchUp(signal);
    const reply = await this.#evaluate("search", body, undefined, signal);
    if (Array.isArray(reply.passages))
      return { ...reply, passages: reply.passages as FoundPassage[] };
    throw new Unreachable("The answer was no search result.");
  }

  /** Returns only an allow. An approval grants nothing by itself: the proposal is judged again. */
  async require(proposal: object, { waitMs = 0, signal }: Waiting): Promise<Check> {
    const sections = JSON.parse(exactly(proposal));
    const deadline = performance.now() + waitMs;
    for (;;) {
      const [check, ...others] = (await this.step(sections, { signal })).checks;
      if (!check || others.length) throw noDecision();
      if (check.decision === "allow") return check;
      if (check.decision !== "escalate" || !check.approval) throw new Denied(check);
      if (!(await this.#isDecided(check.approval.id, deadline, signal))) {
        throw new ApprovalPending(check);
      }
    }
  }

  /** Never rejects: the work is done. What cannot be delivered now goes before the next step. */
  async observe(report: Report, { signal }: Abortable): Promise<void> {
    const identity = { ...this.identity }; // a report that is sent again must have the same body
    this.#outbox.add(this.#name, report, (part, transmission) =>
      this.#evaluate("evaluate", JSON.stringify({ ...identity, ...part }), transmission),
    );
    await this.#catchUp(signal).catch((error) => {
      if (!(error instanceof EsclusaError)) return;
      warn(`A report of the run ${this.#name} was not delivered: ${error.message}`);
    });
  }

  /** Rules must not judge without what a lost report would tell. */
  #catchUp(signal?: AbortSignal): Promise<void> {
    return unlessAborted(this.#outbox.flush(this.#name), signal);
  }

  async #evaluate(route: string, body: string, transmission?: string, signal?: AbortSignal) {
    const headers = { ...this.#headers, ...(transmission && { "Idempotency-Key": transmission }) };
    const reply = await this.#connection.send({ path: [route], body, headers, signal });
    if (isEvaluation(reply)) return reply;
    throw noDecision();
  }

  async #isDecided(id: string, deadline: number, signal?: AbortSignal): Promise<boolean> {
    while (performance.now() < deadline) {
      const longerMs = Math.ceil(Math.min(deadline - performance.now(), LONGEST_POLL_MS));
      const [path, query] = [["approvals", id], { wait: String(longerMs / 1000) }];
      const { status } = await this.#connection.send({ path, query, longerMs, signal });
      if (typeof status !== "string") throw noDecision();
      if (status !== "pending") return status !== "expired";
    }
    return false;
  }
}

/** Only what the client acts on. A newer gateway may add fields and values. */
function isEvaluation(reply: Partial<Evaluation>): reply is Evaluation {
  return (
    typeof reply.decision === "string" &&
    Array.isArray(reply.checks) &&
    reply.checks.every((each) => typeof each?.decision === "string" && Array.isArray(each.reasons))
  );
}

export function noDecision(): Unreachable {
  return new Unreachable("The answer was no decision, so nothing is allowed.");
}
