/** A shop's tools, and a model that follows a script, whether it is streamed or not. */

import { simulateReadableStream, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

type Reply = Awaited<ReturnType<MockLanguageModelV4["doGenerate"]>>;
type Content = Reply["content"][number];
type Stream = Awaited<ReturnType<MockLanguageModelV4["doStream"]>>["stream"];
type StreamPart = Stream extends ReadableStream<infer Part> ? Part : never;
type Line = string | Content | { type: "error"; error: Error } | { type: "cut" };

export function call(toolName: string, input: object, toolCallId = "c1"): Content {
  return { type: "tool-call", toolCallId, toolName, input: JSON.stringify(input) };
}

export function refund(amount: number, toolCallId?: string): Content {
  return call("issue_refund", { order_id: "A-1", amount }, toolCallId);
}

export function scripted(...replies: (Line | Line[])[]) {
  const next = () => {
    const lines = [replies.shift() ?? []].flat();
    const parts = lines.map((l) =>
      typeof l === "string" ? { type: "text" as const, text: l } : l,
    );
    const content = parts.filter((part) => part.type !== "cut");
    const unified = content.length < parts.length ? "length" : "stop";
    const usage = { inputTokens: { total: 7 }, outputTokens: { total: 3 } };
    return { content, usage, finishReason: { unified }, warnings: [] } as unknown as Reply;
  };
  return new MockLanguageModelV4({
    doGenerate: async () => next(),
    async doStream() {
      const { content, usage, finishReason } = next();
      const chunks = content.flatMap((part, n): StreamPart[] => {
        if (part.type !== "text" && part.type !== "reasoning") return [part];
        const id = String(n);
        const words = part.text.split(/(?<= )/);
        return [
          { type: `${part.type}-start`, id },
          ...words.map((delta) => ({ type: `${part.type}-delta` as const, id, delta })),
          { type: `${part.type}-end`, id },
        ];
      });
      chunks.push({ type: "finish", usage, finishReason });
      const delays = { initialDelayInMs: null, chunkDelayInMs: null };
      return { stream: simulateReadableStream({ chunks, ...delays }) };
    },
  });
}

export function shop() {
  const paid: number[] = [];
  const order = z.object({ order_id: z.string() });
  const tools = {
    issue_refund: tool({
      inputSchema: order.extend({ amount: z.number() }),
      execute({ amount }) {
        paid.push(amount);
        return { paid: amount };
      },
    }),
    cancel_order: tool({ inputSchema: order, execute: async () => "Cancelled." }),
    get_order: tool({
      inputSchema: order,
      async *execute({ order_id }) {
        yield "Looking.";
        if (order_id !== "A-1") throw new RangeError("No such order.");
        yield JSON.stringify({ total: 300 });
      },
    }),
  };
  return { paid, tools };
}
