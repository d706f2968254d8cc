// The `Models` port: opens a model at its provider, and gives only replies that are of use. Providers load on first use.

import { whyNoToken } from '../base/credentials.js';
import { BywayError } from '../base/errors.js';
import { isLoopback } from '../base/hosts.js';
import type { Message, Prompt, TokenCount } from '../core/ledger/model.js';
import type { Model, ModelAnswer, ModelCall, ModelFailure, Models, Secrets } from '../engine/ports.js';
import type { Meter } from '../engine/transport.js';
import type { Catalog } from '../language/catalog.js';
import type { Failure } from '../language/failure.js';
import { worstInputTokens } from './cost.js';
import { findDroppedInput } from './dropped-input.js';
import { type Connection, callModel, type Replied, type Timing } from './metered-call.js';
import { type ChosenModel, chooseModel } from './model-settings.js';
import type { Provider } from './providers/provider.js';
import { withUniqueIds } from './transcript.js';

interface OpenModel extends Model {
  id: string;
  probe(meter: Meter, signal: AbortSignal): Promise<Failure | undefined>;
}

interface OpenModels extends Models {
  open(name: string, catalog: Catalog): Promise<OpenModel>;
}

const TIMING: Timing = { timeoutMs: 300_000, firstWaitMs: 500 };
const PROBE_TEXT = 'This only checks that you can be reached. Reply OK.';
const PROBE: Prompt = {
  system: '',
  tools: [],
  messages: [{ role: 'user', content: [{ type: 'text', text: PROBE_TEXT }] }],
};
/** With no `maxTokens`, a call reserves the first. Only a model whose thinking outgrows that is given the second. */
const USUAL_MAX_TOKENS = 4096;
const RAISED_MAX_TOKENS = 16_384;

const HOSTS = {
  anthropic: () => import('./providers/hosts/anthropic.js'),
  openai: () => import('./providers/hosts/openai.js'),
  google: () => import('./providers/hosts/google.js'),
  'openai-compatible': () => import('./providers/hosts/openai-compatible.js'),
};

/**
 * Each transcript's last count, by its first message. The count in the ledger will not do, since the job may have been
 * resumed with another model, which counts otherwise.
 */
const lastCounts = new WeakMap<Message, TokenCount>();

async function connect(model: ChosenModel, secrets: Secrets, dir: string): Promise<Provider> {
  if (model.provider === 'bedrock') return (await import('./providers/bedrock.js')).openBedrock(model);
  const key = model.secret && (await secrets.resolve(model.secret, dir));
  if (model.secret && !key)
    throw new BywayError('bad_input', `The model ${model.id} has no credentials: ${model.secret} is missing or empty.`);
  const unfit = model.secret && whyNoToken(model.secret, key);
  if (unfit) throw new BywayError('bad_input', unfit);
  const [{ openSdk }, { host }] = await Promise.all([import('./providers/sdk.js'), HOSTS[model.provider]()]);
  return openSdk(model, host, key);
}

/** Asking again within the same limit would end the same way, at the same price. */
function ranOutThinking(result: Replied | ModelFailure): boolean {
  if ('failure' in result || result.reply.stop !== 'cut_short') return false;
  const { content } = result.reply;
  return result.thought === true || content.length === 0 || content.some(({ type }) => type === 'reasoning');
}

async function callWithRoomToThink(connection: Connection, call: ModelCall): Promise<Replied | ModelFailure> {
  const { id, place, maxTokens } = connection.model;
  const describe = (limit: number): string =>
    `The model ${id} reached its limit of ${limit} tokens of output, thinking included, before it had answered. ` +
    `Raise \`maxTokens\` or lower \`effort\` at ${place}.`;
  const giveUp = (limit: number): ModelFailure => ({
    failure: { class: 'route_unavailable', message: describe(limit) },
  });

  const first = await callModel(connection, call, maxTokens ?? USUAL_MAX_TOKENS);
  if (!ranOutThinking(first)) return first;
  if (maxTokens !== undefined) return giveUp(maxTokens);
  const second = await callModel(connection, call, RAISED_MAX_TOKENS);
  if (!('failure' in second)) return ranOutThinking(second) ? giveUp(RAISED_MAX_TOKENS) : second;
  const message = `${describe(USUAL_MAX_TOKENS)} A call with ${RAISED_MAX_TOKENS} failed. ${second.failure.message}`;
  return { ...second, failure: { ...second.failure, message } };
}

/** The providers' own endpoints refuse an input that is too long, so only a model with a `baseUrl` is watched. */
function checkWholeInput({ id, place, baseUrl }: ChosenModel, prompt: Prompt, tokens: number): Failure | undefined {
  const [first] = prompt.messages;
  if (!baseUrl || !first) return undefined;
  // A hosted gateway may pass each turn to another server, which counts otherwise.
  const url = new URL(baseUrl);
  const isLocal = isLoopback(url) || url.protocol === 'http:';
  const fewest = findDroppedInput(prompt, tokens, isLocal ? lastCounts.get(first) : undefined);
  if (fewest === undefined) return void lastCounts.set(first, { tokens, messages: prompt.messages.length });
  const message =
    `The server of the model ${id} read ${tokens} tokens of an input that has at least ${fewest}, so it dropped a part ` +
    `to fit its context. Give it a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH). See ${place}.`;
  return { class: 'route_unavailable', message };
}

async function converse(connection: Connection, call: ModelCall): Promise<ModelAnswer> {
  const result = await callWithRoomToThink(connection, call);
  if ('failure' in result) return result;
  const { reply, usage } = result;
  const counted = usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0;
  const failure = checkWholeInput(connection.model, call.prompt, counted);
  if (failure) return { failure };
  const inputTokens = counted || worstInputTokens(call.prompt, call.counted);
  return { reply: { ...reply, content: withUniqueIds(reply.content, call.prompt.messages) }, inputTokens };
}

export function createModels(secrets: Secrets, timing: Timing = TIMING): OpenModels {
  /** Models that have answered in this process, which need no probe. */
  const answered = new Set<string>();

  return {
    async open(name, catalog) {
      const model = chooseModel(name, catalog);
      const connection = { model, provider: await connect(model, secrets, catalog.dir), timing };
      const identity = JSON.stringify([model.provider, model.baseUrl, model.id, model.secret]);
      const remember = <Answer extends object>(answer: Answer): Answer => {
        if ('failure' in answer) answered.delete(identity);
        else answered.add(identity);
        return answer;
      };
      return {
        id: model.id,
        converse: (call) => converse(connection, call).then(remember),
        async probe(meter, signal) {
          if (answered.has(identity)) return undefined;
          const answer = remember(await callModel(connection, { prompt: PROBE, meter, signal }, 16));
          return 'failure' in answer ? answer.failure : undefined;
        },
      };
    },
  };
}
