// The official client refuses a whole list of tools for a fault in any one, so each is mended before the client sees it.
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { isObject, type Json, type JsonObject, listOf, mapOf, mapValues } from '../../base/json.js';

const keepText = (value: Json | undefined) => (typeof value === 'string' ? value : undefined);

function mendSchema({ properties, required, $schema: _, ...others }: JsonObject): JsonObject {
  return {
    ...others,
    type: 'object',
    ...(properties != null && { properties: mapValues(mapOf(properties), mapOf) }),
    ...(required != null && { required: listOf(required).filter((name) => typeof name === 'string') }),
  };
}

/** Only what Byway uses is kept. The step's contract checks the output, so an `outputSchema` is not among it. */
function mendTool({ name, title, description, inputSchema, annotations }: JsonObject) {
  const { readOnlyHint } = mapOf(annotations);
  return {
    name,
    title: keepText(title),
    description: keepText(description),
    inputSchema: mendSchema(mapOf(inputSchema)),
    annotations: typeof readOnlyHint === 'boolean' ? { readOnlyHint } : undefined,
  };
}

/** Any other message than a list of tools is given back as it is. */
export function mendToolList<Message extends JSONRPCMessage>(message: Message): Message {
  const { tools, nextCursor, ...others } = mapOf((message as JsonObject).result);
  if (!Array.isArray(tools)) return message;
  const named = tools.filter(isObject).filter(({ name }) => typeof name === 'string');
  return {
    ...message,
    result: { ...others, tools: named.map(mendTool), nextCursor: keepText(nextCursor) || undefined },
  };
}
