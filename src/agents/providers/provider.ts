// What a provider does: send one request, and say what became of it.

import { clip } from '../../base/json.js';
import { neverConnected } from '../../base/never-connected.js';
import { isoTime } from '../../base/time.js';
import type { ModelReply, Prompt, Usage } from '../../core/ledger/model.js';
import type { Failure } from '../../language/failure.js';
import type { ChosenModel } from '../model-settings.js';

export type ProviderResult =
  /** With no `usage`, the provider did not say what it cost. A model can have `thought` and show none of it. */
  | { kind: 'replied'; reply: ModelReply; usage?: Usage; thought?: boolean }
  /** It cost nothing, and is waited out for as long as it takes. */
  | { kind: 'throttled'; failure: Failure; retryAt?: number }
  /** It cost nothing, and may work in a moment. */
  | { kind: 'unserved'; failure: Failure }
  /** It cost nothing, and would be refused again. */
  | { kind: 'refused'; failure: Failure }
  /** The model may have run. */
  | { kind: 'lost'; failure: Failure };

/** Sends one request to a model. It never rejects. */
export type Provider = (prompt: Prompt, maxTokens: number, signal: AbortSignal) => Promise<ProviderResult>;

export interface FailedRequest {
  message: string;
  status?: number | undefined;
  error?: unknown;
  retryAt?: number | undefined;
}

const TOO_LONG =
  /(input|prompt) is too long|context[ _](length|window|size|limit)|too many total text bytes|input token count.*exceeds/i;
const NO_CREDIT = /insufficient_quota|credit balance is too low/;
/** Google answers a wrong key with a 400. */
const WRONG_KEY = /API_KEY_INVALID/;
const DAILY_QUOTA = /per[ _-]?day|daily/i;
/** OpenAI throttles a request that is larger than a whole minute's allowance, and would do so for ever. */
const OVER_ALLOWANCE = /request too large/i;
/** To be told to wait longer than this is to have used up a quota. */
const LONGEST_THROTTLE_MS = 15 * 60_000;
const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Says why a 429 is not worth waiting out, if it is not. */
function describeSpentQuota(message: string, retryAt = 0): string | undefined {
  if (DAILY_QUOTA.test(message)) return 'has used up its daily quota';
  if (OVER_ALLOWANCE.test(message)) return 'has a quota that is smaller than this one request';
  return retryAt > Date.now() + LONGEST_THROTTLE_MS ? `has used up its quota until ${isoTime(retryAt)}` : undefined;
}

/** Classifies a request that brought no reply. `access` says what to do about a 401 or a 403. */
export function classifyFailure(
  { status, error, retryAt, message }: FailedRequest,
  model: ChosenModel,
  access: string,
): ProviderResult {
  const said = clip(message, 400).replace(/\.?\s*$/, '.');
  const failure = (kind: Failure['class'], what: string, advice = ''): Failure => ({
    class: kind,
    message: `The model ${model.id} ${what}: ${said} ${advice}`.trim(),
  });
  if (status === undefined && neverConnected(error)) {
    return { kind: 'unserved', failure: failure('route_unavailable', 'cannot be reached', `See ${model.place}.`) };
  }
  if (status === 402 || NO_CREDIT.test(message)) {
    return { kind: 'refused', failure: failure('budget', 'has no credit left at its provider') };
  }
  if (status === 429) {
    const quota = describeSpentQuota(message, retryAt);
    if (!quota) return { kind: 'throttled', failure: failure('transient', 'is throttled'), retryAt };
    const advice = `Have the provider raise the quota, or choose another model at ${model.place}.`;
    return { kind: 'refused', failure: failure('route_unavailable', quota, advice) };
  }
  if (status === 503 || status === 529) return { kind: 'unserved', failure: failure('transient', 'is overloaded') };
  if (status === 401 || status === 403 || WRONG_KEY.test(message)) {
    return { kind: 'refused', failure: failure('authentication', 'gave no access', access) };
  }
  if (status === undefined || status < 300 || status >= 500 || status === 408 || status === 424) {
    return { kind: 'lost', failure: failure('transient', 'did not answer') };
  }
  if (status === 413 || TOO_LONG.test(message)) {
    return { kind: 'replied', reply: { content: [], stop: 'context_full' }, usage: NO_USAGE };
  }
  return { kind: 'refused', failure: failure('route_unavailable', 'refused the request', `See ${model.place}.`) };
}
