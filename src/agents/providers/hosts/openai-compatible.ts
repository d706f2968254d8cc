// Any endpoint that speaks OpenAI's chat completions: Ollama, llama.cpp and most hosts.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import * as z from 'zod';
import { isObject, type Json, listOf, mapOf } from '../../../base/json.js';
import type { Host } from './host.js';

/** Where hosts put reasoning that they want back. */
const REASONING_FIELDS = ['reasoning', 'reasoning_content', 'reasoning_details'];

const count = z.number().min(0);
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count.nullish(),
  prompt_tokens_details: z.object({ cache_write_tokens: count.nullish() }).nullish(),
  /** Gateways in front of Claude pass Anthropic's name on. */
  cache_creation_input_tokens: count.nullish(),
});

export const host: Host = {
  // The package files Gemini's thought signatures under this name, and sends back only those under "google".
  create: (id, access) => createOpenAICompatible({ ...access, name: 'google' }).chatModel(id),
  describeOptions: ({ effort }) => ({ openaiCompatible: { reasoningEffort: effort } }),

  // Some local servers give a call's arguments as a map, or leave them out.
  mendReply(key, value) {
    if (key !== 'function' || !isObject(value) || typeof value.arguments === 'string') return value;
    return { ...value, arguments: JSON.stringify(value.arguments ?? {}) };
  },

  recount({ inputTokens, outputTokens, raw }) {
    const usage = usageSchema.safeParse(raw).data;
    if (!usage) return undefined;
    const cacheWrite = usage.prompt_tokens_details?.cache_write_tokens ?? usage.cache_creation_input_tokens ?? 0;
    // Some hosts bill reasoning as output, and count it only in the total.
    const unlisted = Math.max(0, (usage.total_tokens ?? 0) - usage.prompt_tokens - usage.completion_tokens);
    return {
      inputTokens: { ...inputTokens, cacheWrite },
      outputTokens: {
        ...outputTokens,
        total: usage.completion_tokens + unlisted,
        reasoning: outputTokens.reasoning || unlisted,
      },
    };
  },

  readReasoning(body) {
    const message = mapOf(mapOf(listOf(mapOf(body as Json).choices)[0]).message);
    // Mistral's thinking is among the parts of the content.
    const hasThinkingPart = listOf(message.content).some((part) => mapOf(part).type === 'thinking');
    const fields = [...REASONING_FIELDS.filter((field) => message[field]), ...(hasThinkingPart ? ['content'] : [])];
    if (fields.length === 0) return undefined;
    return { openai: Object.fromEntries(fields.map((field) => [field, message[field] ?? null])) };
  },
  sendReasoning: (opaque) => ({ openaiCompatible: mapOf(mapOf(opaque).openai) }),

  // Local servers know only the older name of the limit, and OpenAI's newer models only the newer.
  rewordRequest(body, refusal) {
    const { max_tokens: limit, ...rest } = JSON.parse(body);
    if (limit === undefined || !refusal.includes('max_completion_tokens')) return undefined;
    return JSON.stringify({ ...rest, max_completion_tokens: limit });
  },
};
