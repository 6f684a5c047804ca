/** One request, with its retries. */

import { EsclusaError, Refused, Unreachable } from "./errors.ts";
import { isPlain } from "./values.ts";

export interface ClientOptions {
  /** Left out: `ESCLUSA_URL`, or else http://127.0.0.1:8080. */
  url?: string | URL | undefined;
  /** Left out: `ESCLUSA_KEY`. */
  key?: string | undefined;
  /** For each attempt. 15,000 by default. */
  timeoutMs?: number | undefined;
  /** 3 by default. */
  retries?: number | undefined;
  /** In place of the platform's own, such as one that uses a proxy. */
  fetch?: typeof fetch | undefined;
}

export interface Abortable {
  /** Ends the wait, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface Request extends Abortable {
  path: string[];
  query?: Record<string, string | string[] | null | undefined>;
  /** JSON text. It makes the request a POST. */
  body?: string;
  headers?: Record<string, string>;
  /** How long the gateway is asked to hold its answer. */
  longerMs?: number;
}

const DEFAULT_URL = "http://127.0.0.1:8080";
const WORTH_RETRYING = [429, 500, 502, 503, 504];
const TOO_LARGE = 413;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Connection {
  readonly #url: string;
  readonly #key: string;
  readonly #timeoutMs: number;
  readonly #retries: number;
  readonly #fetch: typeof fetch | undefined;

  constructor({ url, key, timeoutMs = 15_000, retries = 3, fetch }: ClientOptions) {
    this.#url = checkedUrl(url);
    this.#key = checkedKey(key);
    if (!(timeoutMs > 0)) throw new EsclusaError("timeoutMs: give a number above 0");
    if (!(retries >= 0)) throw new EsclusaError("retries: give a number, 0 or more");
    this.#timeoutMs = timeoutMs;
    this.#retries = retries;
    this.#fetch = fetch;
  }

  /** Each attempt is the very same request, so an `Idempotency-Key` covers them all. */
  async send(request: Request): Promise<Record<string, unknown>> {
    const url = this.#url + addressOf(request);
    for (let attempt = 0; ; attempt++) {
      const outcome = await this.#attempt(url, request).catch(causeOf);
      request.signal?.throwIfAborted();
      const answered = typeof outcome === "object";
      if (answered && !WORTH_RETRYING.includes(outcome.status)) return contentOf(outcome);
      if (attempt >= this.#retries) {
        const cause = answered ? outcome.status : outcome;
        throw new Unreachable(`Esclusa gave no answer (${cause}), so nothing is allowed for now.`);
      }
      await sleep(pauseMs(attempt, answered ? outcome.retryAfter : 0), request.signal);
    }
  }

  async #attempt(url: string, { body, headers, longerMs = 0, signal }: Request): Promise<Answer> {
    signal?.throwIfAborted();
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, Math.min(this.#timeoutMs + longerMs, LONGEST_TIMER_MS));
    signal?.addEventListener("abort", abort);
    try {
      const response = await (this.#fetch ?? fetch)(url, {
        method: body ? "POST" : "GET",
        body,
        headers: {
          ...headers,
          "Content-Type": "application/json",
          Authorization: `Bearer ${this.#key}`,
        },
        cache: "no-store",
        redirect: "manual", // only the configured address may see the key and the step, or decide
        signal: attempt.signal,
      });
      const retryAfter = Number(response.headers.get("retry-after")) || 0;
      return { status: response.status, retryAfter, text: await response.text() };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}

interface Answer {
  status: number;
  retryAfter: number;
  text: string;
}

/** Settles as `work` does, unless the signal comes first. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

function sleep(ms: number, signal?: AbortSignal): Promise<unknown> {
  let timer: ReturnType<typeof setTimeout>;
  const slept = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  return unlessAborted(slept, signal).finally(() => clearTimeout(timer));
}

function pauseMs(attempt: number, askedSeconds: number): number {
  const backoff = FIRST_PAUSE_MS * 2 ** attempt * (0.5 + Math.random() / 2);
  return Math.min(Math.max(backoff, askedSeconds * 1000), LONGEST_PAUSE_MS);
}

/** Only its name. The error itself may hold the request, and so the key. */
function causeOf(error: { name?: string; cause?: { code?: string } } | undefined): string {
  return error?.name === "AbortError" ? "time-out" : String(error?.cause?.code ?? error?.name);
}

function contentOf({ status, text }: Answer): Record<string, unknown> {
  const content = parsed(text);
  if (content && status >= 200 && status < 300) return content;
  if (typeof content?.detail === "string") throw new Refused(status, content.detail);
  if (status === TOO_LARGE) {
    throw new Refused(status, "It is too large for a proxy before the gateway.");
  }
  throw new Unreachable(`What answered with ${status} is not an Esclusa gateway.`);
}

function parsed(text: string): Record<string, unknown> | undefined {
  try {
    const content: unknown = JSON.parse(text);
    return isPlain(content) ? content : undefined;
  } catch {
    return undefined;
  }
}

function addressOf({ path, query = {} }: Request): string {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) search.append(name, value);
  }
  return `/${path.map(segment).join("/")}${search.size ? `?${search}` : ""}`;
}

/** The gateway, too, reads half a character as U+FFFD. */
function segment(name: string): string {
  if (name === "." || name === "..") {
    throw new EsclusaError(`A URL cannot address the name "${name}". Choose another.`);
  }
  return encodeURIComponent(name.toWellFormed());
}

function checkedUrl(given?: string | URL): string {
  const text = String(given || globalThis.process?.env.ESCLUSA_URL || DEFAULT_URL);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isBare = url && !(url.username || url.password || url.search || url.hash);
  if (isBare && /^https?:$/.test(url.protocol)) {
    return url.origin + url.pathname.replace(/\/$/, "");
  }
  throw new EsclusaError(`${given ? "url" : "ESCLUSA_URL"}: write it like ${DEFAULT_URL}`);
}

function checkedKey(given?: string): string {
  const name = given ? "key" : "ESCLUSA_KEY";
  const key = (given || globalThis.process?.env.ESCLUSA_KEY || "").trim();
  if (!key) {
    throw new EsclusaError(`${name}: set it to an API key; \`esclusa serve\` prints the first one`);
  }
  if (!/^[ -~]+$/.test(key)) {
    throw new EsclusaError(`${name}: it holds a character that no key has; copy it again`);
  }
  return key;
}
