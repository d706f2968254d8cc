// Translates between Byway's stored transcript and the AI SDK's messages.
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Message,
  LanguageModelV3Usage,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { type Json, mapOf, own } from '../../base/json.js';
import type { Content, ModelReply, Prompt, ReplyBlock, Usage } from '../../core/ledger/model.js';
import type { ChosenModel } from '../model-settings.js';
import { endsCachedPart, flattenResults, joinTexts, textBlock, type UserBlock } from '../transcript.js';
import type { Host } from './hosts/host.js';
import type { ProviderResult } from './provider.js';

type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

const STOPS: Record<string, ModelReply['stop']> = {
  stop: 'complete',
  'tool-calls': 'complete',
  length: 'cut_short',
  'content-filter': 'refused',
};

function toAssistantParts(block: ReplyBlock, { provider }: ChosenModel): AssistantPart[] {
  if (block.type === 'reasoning') {
    const { by, text, metadata } = mapOf(block.opaque);
    // The job may have begun on another provider, whose reasoning this one would refuse.
    if (by !== provider) return [];
    return [{ type: 'reasoning', text: String(text), providerOptions: metadata as SharedV3ProviderOptions }];
  }
  const providerOptions = block.opaque as SharedV3ProviderOptions | undefined;
  if (block.type === 'text') return [{ type: 'text', text: block.text, providerOptions }];
  return [{ type: 'tool-call', toolCallId: block.id, toolName: block.name, input: block.input, providerOptions }];
}

const toUserPart = (block: Content) =>
  block.type === 'text' ? block : ({ type: 'file', mediaType: 'image/png', data: block.png } as const);

function toUserMessages(blocks: readonly UserBlock[], calls: readonly ReplyBlock[]): LanguageModelV3Message[] {
  const { results, rest } = flattenResults(blocks);
  const names = new Map(calls.flatMap((block) => (block.type === 'call' ? [[block.id, block.name]] : [])));
  const answers = results.map(({ id, content }) => ({
    type: 'tool-result' as const,
    toolCallId: id,
    toolName: names.get(id) ?? '',
    output: { type: 'text' as const, value: joinTexts(content) },
  }));
  // A server for a model without vision may take a message only as one text.
  const parts = rest.every(({ type }) => type === 'text') ? [textBlock(joinTexts(rest))] : rest;
  const messages: LanguageModelV3Message[] = [];
  if (answers.length > 0) messages.push({ role: 'tool', content: answers });
  if (rest.length > 0) messages.push({ role: 'user', content: parts.map(toUserPart) });
  return messages;
}

export function toCallOptions(
  { system, tools, messages }: Prompt,
  model: ChosenModel,
  host: Host,
): LanguageModelV3CallOptions {
  // With no tools there is no next turn to read the cache.
  const cachePoint = tools.length > 0 ? host.cachePoint : undefined;
  const turns = messages.flatMap(({ role, content }, index): LanguageModelV3Message[] => {
    if (role === 'assistant') {
      const providerOptions = host.sendReasoning?.(content.find(({ type }) => type === 'reasoning')?.opaque);
      return [{ role, content: content.flatMap((block) => toAssistantParts(block, model)), providerOptions }];
    }
    const before = messages[index - 1];
    const turn = toUserMessages(content, before?.role === 'assistant' ? before.content : []);
    const last = turn.at(-1);
    if (last && endsCachedPart(messages, index)) last.providerOptions = cachePoint;
    return turn;
  });
  return {
    prompt: system ? [{ role: 'system', content: system, providerOptions: cachePoint }, ...turns] : turns,
    tools: tools.map(({ input, ...tool }) => ({
      type: 'function',
      ...tool,
      inputSchema: input,
      strict: host.strictTools,
    })),
    providerOptions: host.describeOptions(model),
  };
}

function parseArguments(text: string): Json | undefined {
  try {
    return JSON.parse(text || '{}');
  } catch {
    return undefined;
  }
}

function toReplyBlocks(part: LanguageModelV3Content, { provider }: ChosenModel): ReplyBlock[] {
  // The ledger holds no `undefined`.
  const metadata: Json | undefined = part.providerMetadata && JSON.parse(JSON.stringify(part.providerMetadata));
  if (part.type === 'reasoning')
    return [{ type: 'reasoning', opaque: { by: provider, text: part.text, ...(metadata && { metadata }) } }];
  const attached = metadata ? { opaque: metadata } : {};
  if (part.type === 'text') return [{ type: 'text', text: part.text, ...attached }];
  if (part.type !== 'tool-call') return [];
  const input = parseArguments(part.input) ?? {};
  return [{ type: 'call', id: part.toolCallId, name: part.toolName, input, ...attached }];
}

function readStop({ finishReason, content }: LanguageModelV3GenerateResult): ModelReply['stop'] {
  if (finishReason.raw === 'model_context_window_exceeded') return 'context_full';
  const stop = own(STOPS, finishReason.unified) ?? 'malformed';
  const hasBrokenCall = content.some((part) => part.type === 'tool-call' && parseArguments(part.input) === undefined);
  return stop === 'complete' && hasBrokenCall ? 'malformed' : stop;
}

/** The packages give 0 for a count that is missing, and no request has 0 tokens of input. */
function readUsage({ inputTokens, outputTokens }: LanguageModelV3Usage): Usage | undefined {
  const { total, cacheRead = 0, cacheWrite = 0 } = inputTokens;
  if (!total || outputTokens.total === undefined) return undefined;
  const usage = {
    input: Math.max(0, total - cacheRead - cacheWrite),
    output: outputTokens.total,
    cacheRead,
    cacheWrite,
  };
  return Object.values(usage).every((count) => count >= 0) ? usage : undefined;
}

export function fromResult(result: LanguageModelV3GenerateResult, model: ChosenModel, host: Host): ProviderResult {
  const parts = result.content.filter(({ type }) => type !== 'reasoning' || !host.readReasoning);
  const content = parts.flatMap((part) => toReplyBlocks(part, model));
  const opaque = host.readReasoning?.(result.response?.body);
  if (opaque) content.unshift({ type: 'reasoning', opaque });
  const counted = host.recount ? host.recount(result.usage) : result.usage;
  return {
    kind: 'replied',
    reply: { content, stop: readStop(result) },
    usage: counted && readUsage(counted),
    thought: Boolean(counted?.outputTokens.reasoning),
  };
}
