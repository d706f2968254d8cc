// Loopback stand-ins for the providers that the AI SDK's packages reach. Each refuses what its host is known to refuse,
// signs every call, and wants the signature back.
import type { ServerResponse } from 'node:http';
import { type Json, type JsonObject, listOf, mapOf } from '../../src/base/json.js';
import { type Seen, serve } from './server.js';

export interface Turn {
  text?: string;
  call?: [name: string, input: JsonObject];
  /** It thought until it reached the limit. */
  isCutShort?: boolean;
}

/** `turn` counts the calls that the transcript holds. A script that gives nothing answers by itself, or never. */
export type HostScript = (asked: {
  turn: number;
  body: JsonObject;
  response: ServerResponse;
}) => Turn | undefined | Promise<Turn>;

interface Dialect {
  path: RegExp;
  readKey(seen: Seen): unknown;
  /** The signature that came back with each earlier call. */
  listSignatures(body: JsonObject): unknown[];
  refuse(body: JsonObject): string | false;
  reply(turn: Turn, id: number): object;
}

/** Every reply is billed for these tokens. Google bills no write to its cache. */
export const BILLED = { input: 100, output: 30, cacheRead: 400, cacheWrite: 200 };

const sign = (turn: number): string => btoa(`signature ${turn}`);
const maps = (list: Json | undefined): JsonObject[] => listOf(list).map(mapOf);
const bearer = ({ headers }: Seen) => headers.authorization?.replace('Bearer ', '');
const differ = (calls: unknown[], results: unknown[]) => String(calls) !== String(results) && 'a call has no result';
const ofType = (items: JsonObject[], type: string) => items.filter((item) => item.type === type);

const anthropic: Dialect = {
  path: /^\/v1\/messages$/,
  readKey: ({ headers }) => headers['anthropic-version'] && headers['x-api-key'],
  listSignatures: ({ messages }) =>
    maps(messages)
      .map(({ content }) => maps(content))
      .filter((blocks) => ofType(blocks, 'tool_use').length > 0)
      .map(([first]) => first?.signature),
  refuse(body) {
    const messages = maps(body.messages);
    const blocks = messages.flatMap(({ content }) => maps(content));
    if (!body.max_tokens) return 'max_tokens is required';
    if (JSON.stringify(body).split('"cache_control"').length > 5) return 'at most 4 blocks may have cache_control';
    if (messages.some(({ role }, index) => role !== (index % 2 ? 'assistant' : 'user'))) return 'roles must alternate';
    if (blocks.some(({ text }) => text === '')) return 'a text block is empty';
    return differ(
      ofType(blocks, 'tool_use').map(({ id }) => id),
      ofType(blocks, 'tool_result').map(({ tool_use_id }) => tool_use_id),
    );
  },
  reply: ({ text, call, isCutShort }, id) => ({
    type: 'message',
    id: `msg_${id}`,
    content: [
      { type: 'thinking', thinking: '', signature: sign(id) },
      ...(text ? [{ type: 'text', text }] : []),
      ...(call ? [{ type: 'tool_use', id: `toolu_${id}`, name: call[0], input: call[1] }] : []),
    ],
    stop_reason: isCutShort ? 'max_tokens' : call ? 'tool_use' : 'end_turn',
    usage: { input_tokens: 100, output_tokens: 30, cache_read_input_tokens: 400, cache_creation_input_tokens: 200 },
  }),
};

const openai: Dialect = {
  path: /^\/v1\/responses$/,
  readKey: bearer,
  listSignatures: ({ input }) =>
    maps(input).flatMap(({ type }, index, items) =>
      type === 'function_call' ? [ofType(items.slice(0, index), 'reasoning').at(-1)?.encrypted_content] : [],
    ),
  refuse({ input, store, include, tools }) {
    const items = maps(input);
    if (store !== false || ofType(items, 'item_reference').length > 0) return 'this account stores no items';
    if (!listOf(include).includes('reasoning.encrypted_content')) return 'its reasoning would be lost';
    if (maps(tools).some(({ strict }) => strict !== false)) return 'a tool is strict unless it says otherwise';
    const ids = (type: string) => ofType(items, type).map(({ call_id }) => call_id);
    return differ(ids('function_call'), ids('function_call_output'));
  },
  reply({ text, call, isCutShort }, id) {
    const content = [{ type: 'output_text', text, annotations: [] }];
    const called = call && { call_id: `call_${id}`, name: call[0], arguments: JSON.stringify(call[1]) };
    return {
      id: `resp_${id}`,
      created_at: 1,
      output: [
        { type: 'reasoning', id: `rs_${id}`, summary: [], encrypted_content: sign(id) },
        ...(text ? [{ type: 'message', role: 'assistant', id: `msg_${id}`, content }] : []),
        ...(called ? [{ type: 'function_call', id: `fc_${id}`, ...called }] : []),
      ],
      incomplete_details: isCutShort ? { reason: 'max_output_tokens' } : null,
      usage: {
        input_tokens: 700,
        output_tokens: 30,
        input_tokens_details: { cached_tokens: 400, cache_write_tokens: 200 },
      },
    };
  },
};

const partsOf = ({ contents }: JsonObject) => maps(contents).flatMap(({ parts }) => maps(parts));

const google: Dialect = {
  path: /^\/v1\/models\/[^/]+:generateContent$/,
  readKey: ({ headers }) => headers['x-goog-api-key'],
  listSignatures: (body) => partsOf(body).flatMap((part) => (part.functionCall ? [part.thoughtSignature] : [])),
  refuse(body) {
    const names = (key: string) => partsOf(body).flatMap((part) => mapOf(part[key]).name ?? []);
    return differ(names('functionCall'), names('functionResponse'));
  },
  reply({ text, call, isCutShort }, id) {
    const called = call ? [{ functionCall: { name: call[0], args: call[1] }, thoughtSignature: sign(id) }] : [];
    const content = { role: 'model', parts: [...(text ? [{ text }] : []), ...called] };
    return {
      candidates: [{ content, finishReason: isCutShort ? 'MAX_TOKENS' : 'STOP' }],
      usageMetadata: {
        promptTokenCount: 500,
        cachedContentTokenCount: 400,
        candidatesTokenCount: 10,
        thoughtsTokenCount: 20,
      },
    };
  },
};

const callsOf = ({ messages }: JsonObject) => maps(messages).flatMap(({ tool_calls }) => maps(tool_calls));

/** It signs its calls as Gemini does behind this protocol. */
const compatible: Dialect = {
  path: /^\/v1\/chat\/completions$/,
  readKey: bearer,
  listSignatures: (body) => callsOf(body).map((call) => mapOf(mapOf(call.extra_content).google).thought_signature),
  refuse: (body) =>
    differ(
      callsOf(body).map(({ id }) => id),
      maps(body.messages).flatMap(({ tool_call_id }) => tool_call_id ?? []),
    ),
  reply({ text, call, isCutShort }, id) {
    const extra_content = { google: { thought_signature: sign(id) } };
    const called = call && { name: call[0], arguments: JSON.stringify(call[1]) };
    const message = { content: text, tool_calls: called && [{ id: `call_${id}`, function: called, extra_content }] };
    return {
      choices: [{ message, finish_reason: isCutShort ? 'length' : call ? 'tool_calls' : 'stop' }],
      usage: {
        prompt_tokens: 700,
        completion_tokens: 30,
        prompt_tokens_details: { cached_tokens: 400, cache_write_tokens: 200 },
      },
    };
  },
};

const HOSTS = {
  anthropic: { id: 'claude-sonnet-5-5', ...anthropic },
  openai: { id: 'gpt-6-sol', ...openai },
  google: { id: 'gemini-3.1-pro-preview', ...google },
  'openai-compatible': { id: 'qwen3', ...compatible },
};
export type HostName = keyof typeof HOSTS;
export const hostNames = Object.keys(HOSTS) as HostName[];
export const KEY = 'sk-very-secret-0123456789';

/** `settings` is its entry for `models`, which takes the key from the variable KEY. */
export async function startHost(provider: HostName, script: HostScript) {
  const host = HOSTS[provider];
  const server = await serve(async (seen, response) => {
    const refuse = (status: number, message: string) =>
      response.writeHead(status).end(JSON.stringify({ error: { message } }));
    if (!host.path.test(seen.path)) return refuse(404, `no such path: ${seen.path}`);
    if (host.readKey(seen) !== KEY) return refuse(401, 'the key is wrong');
    const body = JSON.parse(seen.body);
    const signatures = host.listSignatures(body);
    const isUnsigned = signatures.some((signature, turn) => signature !== sign(turn));
    const problem = host.refuse(body) || (isUnsigned && 'a call lacks its signature');
    if (problem) return refuse(400, problem);
    const turn = await script({ turn: signatures.length, body, response });
    return turn && host.reply(turn, signatures.length);
  });
  const usdPerMTok = { input: 2, output: 10 };
  return { ...server, settings: { provider, id: host.id, baseUrl: `${server.url}/v1`, secret: 'env:KEY', usdPerMTok } };
}
