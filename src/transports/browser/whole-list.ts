// A list is whole or fails, unless the step asked for no more than was read.
import type { Json } from '../../base/json.js';
import type { AttemptRequest, Outcome } from '../../engine/transport.js';
import { judgeReply } from '../../replies/judge-reply.js';
import { isWrite } from '../../replies/reply.js';
import { readAsked } from '../../replies/signs/asked.js';
import type { Extent } from './reading.js';

/** A `result` with one of these needs all rows to give the first few. */
const REORDERS = /\^\s*\(|\$(sort|reverse|shuffle)\b/;

function reachesLimit(request: AttemptRequest, result: Json): boolean {
  const { limit = Number.POSITIVE_INFINITY } = readAsked(request);
  return Array.isArray(result) && result.length >= limit && !REORDERS.test(request.route.result ?? '');
}

/** Whether a recipe's records reach the step's limit, or hold the write that a `confirm` looks for. */
export async function isEnoughFor(request: AttemptRequest, body: Json): Promise<boolean> {
  if (request.subAgent || !(request.holdsWrite ?? readAsked(request).limit)) return false;
  const outcome = await judgeReply(request, { body });
  return outcome.ok && (request.holdsWrite?.(outcome.result) ?? reachesLimit(request, outcome.result));
}

export const describePart = (why: string): string => `only a part of the list was read: ${why}`;

function holdsList(value: Json): boolean {
  return Array.isArray(value) || (typeof value === 'object' && value !== null && Object.values(value).some(holdsList));
}

function advise({ next, beganLate }: Extent): string {
  if (beganLate)
    return 'Open its first page before the read. If this page is the one that is wanted, use `first: page`';
  const fewer = '`first: 20` for so many rows, or `first: page`';
  return next
    ? `Add \`next: ${next}\` to the read. If a part is enough, add ${fewer}`
    : `If it has pages, give the read a \`next\`. If a part is enough, add ${fewer}`;
}

/** Holds a recipe's outcome to what its last read saw of the list. */
export function requireWhole(outcome: Outcome, extent: Extent, request: AttemptRequest): Outcome {
  const { partial, whole, beganLate } = extent;
  if (partial === undefined) return outcome.ok ? { ...outcome, whole } : outcome;
  const message = describePart(partial);
  if (outcome.ok) {
    // A part can show that a write is there, though never that it is absent.
    if (request.holdsWrite) return { ...outcome, partial: message };
    if (!beganLate && reachesLimit(request, outcome.result)) return outcome;
    // The write is done, and failing now would put it in doubt.
    if (isWrite(request)) return holdsList(outcome.result) ? { ...outcome, unverified: message } : outcome;
  } else if (outcome.failure.class !== 'wrong_output') return outcome;
  const failure = { class: 'wrong_output', message: `${message}. ${advise(extent)}` } as const;
  return { ok: false, failure, sent: true, mayHaveApplied: false };
}
