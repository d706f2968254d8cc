// Tells a provider that asks Byway to slow down or to come back from one that has failed.
// `request` is missing for a request that is not the step's own.
import type { FailedOutcome } from '../engine/transport.js';
import type { FailureClass } from '../language/failure.js';
import { notSent } from './outcomes.js';
import { isWrite, type Reply, type ReplyContext, type ReplyFailure } from './reply.js';
import { findRetryAt, isUsedUp } from './retry-time.js';

const RATE_LIMIT =
  /rate.?limit(ed|.?(exceeded|reached|hit|error))|(exceeded|reached|hit) [^."]{0,30}rate.?limit|rate.?exceeded|too.?many.?requests|throttl(ed|ing)|slow.?down|request.?limit.?(exceeded|reached)|resource.?exhausted/i;
/** Waiting does not pay a bill. */
const UNPAID = /insufficient.?(quota|funds|credit|balance)/i;
const STILL_AT_WORK =
  /progress|processing|in.?use|outstanding|concurrent|in.?flight|not.?(yet|finished)|locked|try.?again|retry/i;
/** The statuses below 500 under which providers report a rate limit to a read. */
const LIMIT_STATUSES = [400, 403, 420];
const KEY_BUSY_STATUSES = [409, 423];
const KEY_BUSY_MS = 1000;

/** A command's output is data, unless it says nothing else. */
function readWords({ body, stderr, headers }: Reply): string {
  const said = stderr?.trim() || (typeof body === 'string' ? body : JSON.stringify(body));
  return `${headers?.['x-amzn-errortype'] ?? ''} ${said.slice(0, 4000)}`;
}

/** An error may quote the input, whose words are not the provider's. */
export function namesRateLimit(request: ReplyContext | undefined, reply: Reply): boolean {
  return RATE_LIMIT.test(readWords(reply)) && !RATE_LIMIT.test(JSON.stringify(request?.input ?? {}));
}

/** A failure that names a rate limit passes by itself. For a write, only a 403 also shows that nothing was applied. */
export function reclassifyRateLimit(
  request: ReplyContext | undefined,
  reply: Reply,
  failure: ReplyFailure,
): ReplyFailure {
  const { status } = reply;
  const mayBeLimit =
    request && isWrite(request) ? status === 403 : status === undefined || LIMIT_STATUSES.includes(status);
  const isOpen = status !== undefined || failure.class === 'route_unavailable';
  return mayBeLimit && isOpen && namesRateLimit(request, reply) ? { ...failure, class: 'transient' } : failure;
}

/** What a failed reply says about coming back. None of it permits a repeat: the failure's class and the core decide that. */
export function readAdvice(
  request: ReplyContext | undefined,
  reply: Reply,
  failure: ReplyFailure,
): Pick<FailedOutcome, 'retryAt' | 'slowDown' | 'notReady'> {
  const { status = 0, headers = {} } = reply;
  const isForNow = failure.class === 'transient' || (failure.class === 'ambiguous_completion' && status >= 500);
  // An error may quote the input, and a delay in that would hold up every job on the route.
  const mayQuoteDelay = findRetryAt({ body: request?.input ?? null }, true) !== undefined;
  const retryAt = findRetryAt(reply, isForNow && !mayQuoteDelay);
  const time = retryAt === undefined ? {} : { retryAt };
  if (failure.notReady) return { ...time, notReady: true };
  const mayBeKeyBusy = request?.route.idempotency && isWrite(request) && KEY_BUSY_STATUSES.includes(status);
  if (mayBeKeyBusy && (headers['retry-after'] !== undefined || STILL_AT_WORK.test(readWords(reply))))
    return { retryAt: retryAt ?? Date.now() + KEY_BUSY_MS, notReady: true };
  if (!isForNow || UNPAID.test(readWords(reply))) return time;
  const isLimit = status === 429 || retryAt !== undefined || isUsedUp(headers) || namesRateLimit(request, reply);
  return isLimit ? { ...time, slowDown: true } : time;
}

/** The refusal of a request that only leads to the step's own, such as one for a token, or an MCP server's greeting. */
export function notReached(failureClass: FailureClass, message: string, refusal: Reply): FailedOutcome {
  const failure = reclassifyRateLimit(undefined, refusal, { class: failureClass, message, mayHaveApplied: false });
  return { ...notSent(failure.class, message), ...readAdvice(undefined, refusal, failure) };
}
