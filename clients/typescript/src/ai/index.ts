/** Puts a call of the Vercel AI SDK under a gateway. */

import type { LanguageModel, PrepareStepFunction, ToolApprovalConfiguration, ToolSet } from "ai";
import { Run } from "../run.ts";
import { Gate, type GovernOptions } from "./gate.ts";
import { hear } from "./history.ts";
import { governedModel, placeholderFor } from "./model.ts";
import { Tools } from "./tools.ts";

export { searchTool } from "./search.ts";
export type { GovernOptions };

type Context = Record<string, unknown>;

/** What the adapter reads, in the settings of `generateText`, `streamText` or an agent. */
export interface Settings<TOOLS extends ToolSet = ToolSet, CONTEXT extends Context = Context> {
  model: LanguageModel;
  tools?: TOOLS;
  runtimeContext?: CONTEXT;
  toolApproval?: ToolApprovalConfiguration<NoInfer<TOOLS>, NoInfer<CONTEXT>>;
  prepareStep?: PrepareStepFunction<NoInfer<TOOLS>, NoInfer<CONTEXT>>;
  abortSignal?: AbortSignal;
}

/** The same settings, with every tool call and the answer judged, and the rest reported. */
export function govern<TOOLS extends ToolSet, CONTEXT extends Context, Given extends object>(
  run: Run,
  settings: Settings<TOOLS, CONTEXT> & Given,
  options: GovernOptions<NoInfer<TOOLS>> = {},
): Given & Settings<TOOLS, CONTEXT> {
  if (!(run instanceof Run)) throw new TypeError("Write govern(esclusa.run(…), settings).");
  const own = settings as unknown as Settings;
  const gate = new Gate(run, options as GovernOptions<ToolSet>);
  const tools = new Tools(gate, own.tools ?? {}, own.toolApproval, own.abortSignal);
  const placeholder = placeholderFor(own.model);
  const heard = new WeakSet<object>();

  const prepareStep: PrepareStepFunction<ToolSet> = async (step) => {
    const listen = async (signal: AbortSignal | undefined) => {
      // An interrupted step is prepared again. `steps` is one array for the whole call.
      if (!heard.has(step.steps)) await hear(gate, step.initialMessages, { signal });
      heard.add(step.steps);
      for (const message of step.experimental_steeringMessages ?? []) {
        if (!heard.has(message)) await hear(gate, [message], { signal });
        heard.add(message);
      }
    };
    // Only the model is given the call's signal, so listening waits for it where it can.
    if (own.prepareStep) await listen(own.abortSignal);
    const model = step.model === placeholder ? own.model : step.model;
    const prepared = await own.prepareStep?.({ ...step, model });
    return { ...prepared, model: governedModel(gate, prepared?.model ?? model, listen) };
  };

  const replaced = { tools: tools.governed, toolApproval: tools.approval, prepareStep };
  return { ...settings, ...replaced, model: placeholder } as never;
}
