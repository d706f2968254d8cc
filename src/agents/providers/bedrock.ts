// Bedrock's Converse API, through the AWS SDK and its usual settings.
import {
  BedrockRuntimeClient,
  type ContentBlock,
  ConverseCommand,
  type ConverseCommandInput,
  type ConverseCommandOutput,
  type StopReason,
} from '@aws-sdk/client-bedrock-runtime';
import * as z from 'zod';
import { BywayError, messageOf } from '../../base/errors.js';
import { type Json, own } from '../../base/json.js';
import type { Content, Message, ModelReply, Prompt, ReplyBlock, ToolResult } from '../../core/ledger/model.js';
import type { ChosenModel } from '../model-settings.js';
import { endsCachedPart, flattenResults } from '../transcript.js';
import { classifyFailure, type Provider, type ProviderResult } from './provider.js';

const STOPS: Record<StopReason, ModelReply['stop']> = {
  end_turn: 'complete',
  stop_sequence: 'complete',
  tool_use: 'complete',
  max_tokens: 'cut_short',
  content_filtered: 'refused',
  guardrail_intervened: 'refused',
  malformed_model_output: 'malformed',
  malformed_tool_use: 'malformed',
  model_context_window_exceeded: 'context_full',
};
const CACHE_POINT = { cachePoint: { type: 'default' } } as const;
const ACCESS =
  'Check your AWS credentials, that they allow bedrock:InvokeModel on this inference profile and on its foundation ' +
  'model in every region it routes to, and that the account has access to the model.';

const count = z.number().min(0);
const usageSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count.default(0),
  cacheWriteInputTokens: count.default(0),
});
/** A reasoning block as the ledger keeps it: bytes are base64. */
const reasoningSchema = z.union([
  z.object({ reasoningText: z.object({ text: z.string(), signature: z.string().optional() }) }),
  z.object({ redactedContent: z.string().transform((base64) => Buffer.from(base64, 'base64')) }),
]);

function toContent(block: Content) {
  return block.type === 'text'
    ? { text: block.text }
    : { image: { format: 'png' as const, source: { bytes: block.png } } };
}

function toBlocks(block: Content | ToolResult | ReplyBlock): ContentBlock[] {
  if (block.type === 'call') return [{ toolUse: { toolUseId: block.id, name: block.name, input: block.input } }];
  if (block.type === 'result') {
    const content = block.content.map(toContent);
    return [{ toolResult: { toolUseId: block.id, content, ...(block.isError && { status: 'error' }) } }];
  }
  if (block.type !== 'reasoning') return [toContent(block)];
  const reasoning = reasoningSchema.safeParse(block.opaque);
  return reasoning.success ? [{ reasoningContent: reasoning.data }] : [];
}

interface Abilities {
  /** A tool's result may have a status and hold images. */
  richResults: boolean;
  cachePoints: 'anywhere' | 'only beside text' | 'nowhere';
}

/** The ARN of an application's own profile names no maker. It is taken for Claude until it refuses a cache point. */
function findAbilities(id: string): Abilities {
  if (id.includes('amazon.nova')) return { richResults: true, cachePoints: 'only beside text' };
  const isClaude = id.includes('anthropic.') || !id.includes('.');
  return { richResults: isClaude, cachePoints: isClaude ? 'anywhere' : 'nowhere' };
}

function toMessageBlocks(message: Message, richResults: boolean): ContentBlock[] {
  if (message.role === 'assistant' || richResults) return message.content.flatMap(toBlocks);
  const { results, rest } = flattenResults(message.content);
  return [...results, ...rest].flatMap(toBlocks);
}

function toRequest(
  { system, tools, messages }: Prompt,
  { richResults, cachePoints }: Abilities,
): Omit<ConverseCommandInput, 'modelId'> {
  // With no tools there is no next turn to read the cache.
  const point = (here: boolean) => (cachePoints !== 'nowhere' && tools.length > 0 && here ? [CACHE_POINT] : []);
  const takesPoint = ({ content }: Message) =>
    cachePoints === 'anywhere' || content.every(({ type }) => type === 'text');
  const toolSpecs = tools.map(({ name, description, input }) => ({
    toolSpec: { name, description, inputSchema: { json: input } },
  }));
  return {
    ...(system.trim() !== '' && { system: [{ text: system }, ...point(true)] }),
    ...(tools.length > 0 && { toolConfig: { tools: toolSpecs } }),
    messages: messages.map((message, index) => ({
      role: message.role,
      content: [
        ...toMessageBlocks(message, richResults),
        ...point(endsCachedPart(messages, index) && takesPoint(message)),
      ],
    })),
  };
}

function fromBlock({ text, toolUse, reasoningContent }: ContentBlock): ReplyBlock[] {
  if (typeof text === 'string') return [{ type: 'text', text }];
  if (toolUse) {
    const { toolUseId: id = '', name = '', input } = toolUse;
    return [{ type: 'call', id, name, input: (input ?? {}) as Json }];
  }
  if (reasoningContent?.redactedContent) {
    const redactedContent = Buffer.from(reasoningContent.redactedContent).toString('base64');
    return [{ type: 'reasoning', opaque: { redactedContent } }];
  }
  if (!reasoningContent?.reasoningText) return [];
  const { text: thought = '', signature } = reasoningContent.reasoningText;
  return [{ type: 'reasoning', opaque: { reasoningText: { text: thought, ...(signature && { signature }) } } }];
}

function fromResponse({ output, stopReason, usage }: ConverseCommandOutput): ProviderResult {
  const blocks = output?.message?.content;
  const stop = own(STOPS, stopReason ?? '') ?? 'malformed';
  const reply = { content: Array.isArray(blocks) ? blocks.flatMap(fromBlock) : [], stop };
  const counted = usageSchema.safeParse(usage).data;
  if (!counted) return { kind: 'replied', reply };
  const { inputTokens, outputTokens, cacheReadInputTokens: cacheRead, cacheWriteInputTokens: cacheWrite } = counted;
  return { kind: 'replied', reply, usage: { input: inputTokens, output: outputTokens, cacheRead, cacheWrite } };
}

async function requireSettings({ config }: BedrockRuntimeClient, { id }: ChosenModel): Promise<void> {
  await config.region().catch((cause: unknown) => {
    const message = `No AWS region is set for the model ${id}. Set AWS_REGION, or a region in your AWS profile.`;
    throw new BywayError('bad_input', message, { cause });
  });
  if (process.env.AWS_BEARER_TOKEN_BEDROCK) return;
  await config.credentials().catch((cause: unknown) => {
    throw new BywayError(
      'bad_input',
      `No AWS credentials were found for the model ${id} (${messageOf(cause)}). Set AWS_PROFILE, or ` +
        'AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; or give the model another `provider` to do without AWS.',
      { cause },
    );
  });
}

export async function openBedrock(model: ChosenModel): Promise<Provider> {
  // The SDK's own retries would be calls that the budget does not see.
  const client = new BedrockRuntimeClient({ maxAttempts: 1 });
  await requireSettings(client, model);
  const abilities = findAbilities(model.id);
  const outputConfig = model.effort && { effort: model.effort };

  const send: Provider = async (prompt, maxTokens, abortSignal) => {
    try {
      const input = {
        modelId: model.id,
        ...toRequest(prompt, abilities),
        inferenceConfig: { maxTokens },
        outputConfig,
      };
      return fromResponse(await client.send(new ConverseCommand(input), { abortSignal }));
    } catch (error) {
      const message = messageOf(error).split('\n')[0] ?? '';
      const { name, $metadata } = error as { name?: string; $metadata?: { httpStatusCode?: number } };
      const status = name === 'CredentialsProviderError' ? 401 : $metadata?.httpStatusCode;
      const refusesCachePoint = (status === 400 || status === 403) && /prompt caching|cachePoint/i.test(message);
      if (refusesCachePoint && abilities.cachePoints !== 'nowhere') {
        abilities.cachePoints = 'nowhere';
        return send(prompt, maxTokens, abortSignal);
      }
      return classifyFailure({ message, status: name === 'ThrottlingException' ? 429 : status, error }, model, ACCESS);
    }
  };
  return send;
}
