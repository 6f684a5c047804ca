import type { Check, Reason } from "./wire.ts";

/** Every `EsclusaError` means the same thing for the action at hand: do not carry it out. */
export class EsclusaError extends Error {
  override name = "EsclusaError";
}

/** No decision could be had, retries included. */
export class Unreachable extends EsclusaError {
  override name = "Unreachable";
}

/** The request itself was wrong: the key, a field, a limit. */
export class Refused extends EsclusaError {
  override name = "Refused";
  readonly status: number;
  readonly detail: string;

  constructor(status: number, detail: string) {
    super(`Esclusa refused the request (${status}): ${detail}`);
    this.status = status;
    this.detail = detail;
  }
}

/** Its message is written for the model. */
export class NotAllowed extends EsclusaError {
  override name = "NotAllowed";
  declare readonly check: Check;

  constructor(check: Check, message = explain(check.reasons)) {
    super(message);
    // Its reasons may quote what was denied, so it stays out of an error that is written as JSON.
    Object.defineProperty(this, "check", { value: check });
  }

  /** Whether a reason that blocks it has one of these codes. */
  has(...codes: string[]): boolean {
    return objections(this.check.reasons).some((reason) => codes.includes(reason.code));
  }
}

export class Denied extends NotAllowed {
  override name = "Denied";
}

/** Ask again once someone has decided `check.approval`. */
export class ApprovalPending extends NotAllowed {
  override name = "ApprovalPending";
}

/** Throw this from a tool that certainly did nothing. Its budget is freed, and it may retry. */
export class NoEffect extends Error {
  override name = "NoEffect";
}

export function objections(reasons: Reason[] = []): Reason[] {
  return reasons.filter((reason) => reason.effect !== "flag");
}

export function explain(reasons?: Reason[]): string {
  return objections(reasons)
    .map((reason) => reason.message)
    .join(" ");
}

/** Plain JavaScript has no compiler to catch a misspelt option, which may be a safeguard. */
export function refuseOthers(owner: string, options: object, known: string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown)
    throw new TypeError(`${owner} has no option ${unknown}. It has ${known.join(", ")}.`);
}

export function warn(message: string): void {
  console.warn(`esclusa: ${message}`);
}
