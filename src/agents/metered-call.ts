// One call to a model: it is reserved at its worst case, sent until it is served, and settled.

import { setTimeout as sleep } from 'node:timers/promises';
import { formatUsd, toUsd } from '../base/money.js';
import type { Prompt } from '../core/ledger/model.js';
import type { ModelCall, ModelFailure } from '../engine/ports.js';
import type { Reservation } from '../engine/transport.js';
import type { ProviderName } from '../language/model.js';
import { actualCost, worstCost, worstInputTokens } from './cost.js';
import type { ChosenModel } from './model-settings.js';
import type { Provider, ProviderResult } from './providers/provider.js';
import { repairMessages } from './transcript.js';

export interface Timing {
  /** For one request. No provider's client has a limit of its own. */
  timeoutMs: number;
  firstWaitMs: number;
}

export interface Connection {
  model: ChosenModel;
  provider: Provider;
  timing: Timing;
}

export type Replied = Extract<ProviderResult, { kind: 'replied' }>;

const LONGEST_WAIT_MS = 30_000;
const UNSERVED_TRIES = 4;
const LOST_TRIES = 3;

/** The providers' names in OpenTelemetry's conventions, which traces use. */
const TRACE_NAMES: Record<ProviderName, string> = {
  bedrock: 'aws.bedrock',
  anthropic: 'anthropic',
  openai: 'openai',
  google: 'gcp.gemini',
  'openai-compatible': 'openai',
};

function backoffMs({ firstWaitMs }: Timing, tries: number): number {
  return Math.ceil(Math.min(firstWaitMs * 2 ** (tries - 1), LONGEST_WAIT_MS) * (0.5 + Math.random() / 2));
}

/** Resolves early when `signal` aborts. */
const pause = (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }).catch(() => undefined);

/** One request, given up at the timeout. The timer is held here because a composed timeout signal can be collected. */
async function sendOnce({ provider, timing }: Connection, prompt: Prompt, maxTokens: number, signal: AbortSignal) {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new Error(`no reply in ${timing.timeoutMs / 1000} s`)), timing.timeoutMs);
  try {
    return await provider(prompt, maxTokens, AbortSignal.any([signal, late.signal]));
  } finally {
    clearTimeout(timer);
  }
}

/** Sends under one reservation until something happens that may have cost money, or there is no point in going on. */
async function sendUntilServed(
  connection: Connection,
  { prompt, signal, failFast }: ModelCall,
  maxTokens: number,
  reservation: Reservation,
): Promise<ProviderResult> {
  let last: ProviderResult = {
    kind: 'unserved',
    failure: { class: 'transient', message: 'The model call was stopped.' },
  };
  for (let tries = 1, unserved = 0; !signal.aborted; tries++) {
    if (failFast) return connection.provider(prompt, maxTokens, signal);
    last = await sendOnce(connection, prompt, maxTokens, signal);
    let waitMs = backoffMs(connection.timing, tries);
    if (last.kind === 'throttled') {
      waitMs = Math.max(waitMs, (last.retryAt ?? 0) - Date.now());
      reservation.noteThrottled?.(last.failure.message, Date.now() + waitMs);
    } else if (last.kind !== 'unserved' || ++unserved === UNSERVED_TRIES) break;
    await pause(waitMs, signal);
  }
  return last;
}

function describeFailure(result: Exclude<ProviderResult, Replied>, { failFast }: ModelCall): ModelFailure {
  if (result.kind === 'throttled') return { failure: result.failure, throttled: { retryAt: result.retryAt } };
  // A server that could not be reached at the first try may yet be.
  const mayPass = failFast && result.kind === 'unserved';
  return { failure: mayPass ? { ...result.failure, class: 'transient' } : result.failure };
}

export async function callModel(
  connection: Connection,
  call: ModelCall,
  maxTokens: number,
): Promise<Replied | ModelFailure> {
  const { id, prices, provider } = connection.model;
  const { meter, signal } = call;
  const prompt = { ...call.prompt, messages: repairMessages(call.prompt.messages) };
  const worst = worstCost(worstInputTokens(call.prompt, call.counted), maxTokens, prices);
  for (let tries = 1; ; tries++) {
    const reservation = await meter.reserve(worst, id, TRACE_NAMES[provider]);
    if (!reservation) {
      const message = `The next call to ${id} could cost ${formatUsd(toUsd(worst))}, which is more than the budget has left.`;
      return { failure: { class: 'budget', message } };
    }
    const result = await sendUntilServed(connection, { ...call, prompt }, maxTokens, reservation);
    if (result.kind === 'replied') {
      await reservation.settle(result.usage ? actualCost(result.usage, prices) : worst, result.usage);
      return result;
    }
    await reservation.settle(result.kind === 'lost' ? worst : 0);
    if (result.kind !== 'lost' || call.failFast || tries === LOST_TRIES) return describeFailure(result, call);
    await pause(backoffMs(connection.timing, tries), signal);
    if (signal.aborted) return { failure: result.failure };
  }
}
