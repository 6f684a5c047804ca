/** Search, as a tool for a model. */

import { jsonSchema, type Tool, tool } from "ai";
import { Denied, EsclusaError, refuseOthers } from "../errors.ts";
import { forAModel, type Shown } from "../findings.ts";
import type { SearchOptions } from "../options.ts";
import { runningTool } from "./gate.ts";

const LONGEST_QUERY = 4000;
const DESCRIPTION = `Searches the documents and the user's memories with plain words.

Returns the best passages. Cite one by its source in square brackets, as in [kb/returns.md].`;

/** It searches as the run that called it. What the model can put right is output, not an error. */
export function searchTool(
  options: Omit<SearchOptions, "signal"> = {},
): Tool<{ query: string }, Shown[] | string> {
  refuseOthers("searchTool", options, ["limit", "sources"]);
  return tool({
    description: DESCRIPTION,
    inputSchema: jsonSchema<{ query: string }>({
      type: "object",
      properties: { query: { type: "string" } },
      required: ["query"],
      additionalProperties: false,
    }),
    async execute({ query }, { abortSignal: signal }) {
      const run = runningTool.getStore()?.run;
      if (!run) throw new EsclusaError("Give the search tool to govern().");
      const words = typeof query === "string" ? query.trim() : "";
      if (!words || words.length > LONGEST_QUERY) {
        return `Give a query of 1 to ${LONGEST_QUERY} characters.`;
      }
      try {
        const passages = await run.search(words, { ...options, signal });
        return passages.length ? passages.map(forAModel) : "Nothing was found. Try other words.";
      } catch (error) {
        if (error instanceof Denied) return error.message;
        throw error;
      }
    },
  });
}
