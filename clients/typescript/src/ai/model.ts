/** Nothing that a model replies reaches the SDK before the gateway has heard of it. */

import { gateway, type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import type { Abortable } from "../connection.ts";
import { EsclusaError } from "../errors.ts";
import type { Gate } from "./gate.ts";

type Model = ReturnType<typeof wrapLanguageModel>;
type Request = Parameters<Model["doGenerate"]>[0];
type Reply = Awaited<ReturnType<Model["doGenerate"]>>;
type Stream = Awaited<ReturnType<Model["doStream"]>>["stream"];
type StreamPart = Stream extends ReadableStream<infer Part> ? Part : never;
type Part = Reply["content"][number] | StreamPart;
type Ending = Partial<Pick<Reply, "usage" | "finishReason">>;

export function governedModel(
  gate: Gate,
  model: LanguageModel,
  before: (signal: AbortSignal | undefined) => Promise<void>,
): Model {
  return wrapped(model, {
    async transformParams({ params }) {
      await before(params.abortSignal);
      params.abortSignal?.throwIfAborted();
      return params;
    },

    async wrapGenerate({ doGenerate, params }) {
      const reply = await doGenerate();
      const content = withOwnIds(reply.content);
      await judge(gate, params, content, reply);
      return { ...reply, content };
    },

    /** Only its end tells whether a reply is the answer, so all of it is held until then. */
    async wrapStream({ doStream, params }) {
      const { stream, ...rest } = await doStream();
      let parts: StreamPart[] = [];
      const held = new WritableStream<StreamPart>({ write: (part) => void parts.push(part) });
      await stream.pipeTo(held, { signal: params.abortSignal });
      const ending: Ending = parts.find((part) => part.type === "finish") ?? {};
      if (parts.some((part) => part.type === "error")) {
        parts = parts.filter(({ type }) => ["stream-start", "error", "finish"].includes(type));
        await reportUsage(gate, ending, { signal: params.abortSignal });
      } else {
        parts = withOwnIds(parts);
        await judge(gate, params, parts, ending);
      }
      return { ...rest, stream: streamOf(parts) };
    },
  });
}

/** Stands for the model until `prepareStep` governs it, and fails closed if that never happens. */
export function placeholderFor(model: LanguageModel): Model {
  return wrapped(model, {
    transformParams() {
      throw new EsclusaError(
        "Give prepareStep to govern(), and do not replace the one it returns. " +
          "For an object, use generateText or streamText with an output.",
      );
    },
  });
}

async function judge(gate: Gate, request: Request, parts: Part[], ending: Ending): Promise<void> {
  const signal = request.abortSignal;
  await reportUsage(gate, ending, { signal });
  const text = parts
    .map((part) =>
      part.type === "text" ? part.text : part.type === "text-delta" ? part.delta : "",
    )
    .join("");
  const calls = parts.filter((part) => part.type === "tool-call");
  const isWhole = ["stop", "tool-calls"].includes(ending.finishReason?.unified ?? "");
  for (const { toolCallId } of calls) gate.origins.set(toolCallId, { signal, isCutOff: !isWhole });

  const offered = new Set(request.tools?.map((tool) => tool.name));
  const goesOn = isWhole && calls.some((c) => !c.providerExecuted && offered.has(c.toolName));
  if (calls.length && !text.trim()) return;
  if (!goesOn) await gate.checkAnswer(text, { signal });
  else if (!gate.caller) await gate.run.assistantSaid(text, { signal });
}

/** The SDK blocks and resumes by id, so it would drop an allowed call that shares a held one's. */
function withOwnIds<Each extends Part>(parts: Each[]): Each[] {
  const taken = new Set<string>();
  const free = (id: string, n = 1): string => {
    const candidate = n > 1 ? `${id}_${n}` : id;
    return taken.has(candidate) ? free(id, n + 1) : candidate;
  };
  return parts.map((part: Part) => {
    if (part.type.startsWith("tool-input-") && "id" in part) {
      return { ...part, id: free(String(part.id)) };
    }
    if (part.type !== "tool-call" || part.providerExecuted) return part;
    const toolCallId = free(part.toolCallId);
    taken.add(toolCallId);
    return { ...part, toolCallId };
  }) as Each[];
}

async function reportUsage(gate: Gate, { usage }: Ending, wait: Abortable): Promise<void> {
  const tokens = (usage?.inputTokens.total ?? 0) + (usage?.outputTokens.total ?? 0);
  if (tokens) await gate.run.reportUsage({ tokens }, wait);
}

function wrapped(model: LanguageModel, middleware: LanguageModelMiddleware): Model {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  const resolved = typeof model === "string" ? provider.languageModel(model) : model;
  return wrapLanguageModel({ model: resolved, middleware });
}

function streamOf(parts: StreamPart[]): Stream {
  const rest = parts.values();
  return new ReadableStream({
    pull(controller) {
      const next = rest.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
  });
}
