// A conversation with a model, in a form that is stored as it is and that each provider translates.
import * as z from 'zod';
import { type JsonObject, jsonSchema } from '../../base/json.js';

/** What the provider attached to a block, such as a thought signature. It is sent back untouched. */
const attached = jsonSchema.optional();

const replyBlockSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), opaque: attached }),
  z.object({ type: z.literal('call'), id: z.string(), name: z.string(), input: jsonSchema, opaque: attached }),
  /** Signed by the provider, and sent back untouched. */
  z.object({ type: z.literal('reasoning'), opaque: jsonSchema }),
]);
export type ReplyBlock = z.infer<typeof replyBlockSchema>;
export type ToolCall = Extract<ReplyBlock, { type: 'call' }>;

export type Content = { type: 'text'; text: string } | { type: 'image'; png: Uint8Array };
export type ToolResult = { type: 'result'; id: string; isError: boolean; content: Content[] };

export type Message =
  { role: 'user'; content: (Content | ToolResult)[] } | { role: 'assistant'; content: ReplyBlock[] };

export interface Tool {
  name: string;
  description: string;
  /** JSON Schema of a plain object. */
  input: JsonObject;
}

export interface Prompt {
  system: string;
  tools: Tool[];
  messages: Message[];
}

/** How many input tokens the provider counted at the last call, and how many messages that call had. */
export interface TokenCount {
  tokens: number;
  messages: number;
}

/** Only the calls of a `complete` reply may run. */
const stopSchema = z.enum(['complete', 'cut_short', 'refused', 'malformed', 'context_full']);

export const modelReplySchema = z.object({ content: z.array(replyBlockSchema), stop: stopSchema });
export type ModelReply = z.infer<typeof modelReplySchema>;

/** `input` leaves out the cached tokens, which are counted apart. */
export const usageSchema = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;
