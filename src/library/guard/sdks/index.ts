// The tools of the agent SDKs. Each is known by its shape, so that Byway depends on none of them.
import type { Adapter } from '../adapter.js';
import { adaptAiSdkTool } from './ai-sdk.js';
import { adaptLangChainTool } from './langchain.js';
import { adaptOpenAiTool } from './openai-agents.js';
import { adaptStrandsTool } from './strands.js';

const adapters = [adaptLangChainTool, adaptStrandsTool, adaptOpenAiTool, adaptAiSdkTool];

export const adaptSdkTool: Adapter = (tool) => {
  if (typeof tool !== 'object' || tool === null) return undefined;
  for (const adapt of adapters) {
    const adapted = adapt(tool);
    if (adapted) return adapted;
  }
  return undefined;
};

type LangChainInput<Schema> = Schema extends { _zod: { output: infer Input } } | { _output: infer Input }
  ? Input
  : unknown;

/** What a tool's own code gets, once its schema has parsed the arguments. */
export type SdkInput<Tool> = Tool extends { lc_namespace: unknown; schema: infer Schema }
  ? LangChainInput<Schema>
  : Tool extends { toolSpec: unknown }
    ? Tool extends { invoke(input: infer Input): unknown }
      ? Input
      : unknown
    : Tool extends { parameters: unknown; needsApproval(context: never, input: infer Input): unknown }
      ? Input
      : Tool extends { inputSchema: unknown; inputExamples?: { input: infer Input }[] }
        ? Input
        : never;
