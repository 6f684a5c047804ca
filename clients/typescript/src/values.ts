/** JavaScript values as JSON. `JSON.stringify` alone turns NaN into null and a Map into `{}`. */

import { EsclusaError } from "./errors.ts";

/** With no stand-ins: a rule must judge the value that the tool will get. */
export function exactly(value: unknown): string {
  try {
    return JSON.stringify(value, exact);
  } catch (error) {
    const cause = error instanceof Error ? error.message : "It could not be written.";
    throw new EsclusaError(`Only what JSON can hold can be checked. ${cause}`);
  }
}

function exact(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
  const flaw = flawOf(value, this[key], Array.isArray(this));
  if (flaw) throw new Error(`${key ? `"${key}"` : "The value"} is ${flaw}.`);
  return value;
}

/** `value` is what `toJSON` made of `given`, if it has that method. */
function flawOf(value: unknown, given: unknown, inArray: boolean): string | undefined {
  switch (typeof value) {
    case "string":
    case "boolean":
      return undefined;
    case "undefined":
      return inArray ? "undefined" : undefined;
    case "number":
      return Number.isFinite(value) ? undefined : String(value);
    case "bigint":
      return "a bigint too large for a number; pass it as text";
    case "object":
      if (value === null) return given === null ? undefined : `an invalid ${kindOf(given)}`;
      if (Array.isArray(value) || isPlain(value)) return undefined;
      return `a ${kindOf(value)}; pass a plain object or an array`;
    default:
      return `a ${typeof value}`;
  }
}

/** What a tool is run with, so that its caller cannot change it once it has been judged. */
export function copy<T>(value: T): T {
  if (value instanceof Date) return new Date(value) as T;
  if (Array.isArray(value)) return value.map(copy) as T;
  if (!isPlain(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, copy(each)])) as T;
}

/** For a tool's output, whose result must be reported whatever it is. No iterator is read. */
export function roughly(output: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(output, rough) ?? "null");
  } catch {
    return "[this output cannot be written as JSON]";
  }
}

function rough(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // Not by its `toJSON`, which for an HTTP library's error holds the request's headers.
  if (this[key] instanceof Error) return `${this[key].name}: ${this[key].message}`;
  if (typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  }
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return value;
}

/** Frameworks pass objects around as JSON text, in which a rule could read no field. */
export function structured(value: unknown): unknown {
  try {
    const parsed: unknown = typeof value === "string" && JSON.parse(value);
    return parsed && typeof parsed === "object" ? parsed : value;
  } catch {
    return value;
  }
}

/** The same text for the same JSON, in whatever order its keys were written. */
function canonical(value: unknown): string {
  return JSON.stringify(JSON.parse(exactly(value)), (_key, each) =>
    isPlain(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );
}

/** An id that every process derives alike from these values. */
export async function derivedId(prefix: string, ...origin: unknown[]): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(canonical(origin)));
  const bytes = new Uint8Array(digest, 0, 16);
  return `${prefix}_${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** Not by `Object.prototype` itself, since test runners and sandboxes have their own. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function kindOf(value: unknown): string {
  return Object(value).constructor?.name || Object(value)[Symbol.toStringTag] || "object";
}
