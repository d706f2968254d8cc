// The span that an event completes. Ids follow from the job, so drivers in different processes add to one trace.
// No input, output or prompt goes into a span.

import { sha256 } from '../../../base/json.js';
import { toUsd } from '../../../base/money.js';
import type { EventOf, JobEvent } from '../../../core/ledger/events.js';
import { findAttempt, findEventStep, findStep, type JobState, type StepState } from '../../../core/ledger/state.js';
import type { Failure } from '../../../language/failure.js';

export interface SpanRecord {
  traceId: string;
  /** The ids from the job's span down to this one. */
  path: string[];
  name: string;
  isCall: boolean;
  start: number;
  end: number;
  attributes: Record<string, string | number | boolean | undefined>;
  failure?: Failure;
}

type Reserved = EventOf<'charge.reserved'>;
type Part = Omit<SpanRecord, 'traceId' | 'end'>;

function jobSpan({ created, status, spent, failure, unknownWrites, steps, mends }: JobState): Part {
  const name = created.job.name ?? created.named;
  const attributes = {
    'byway.job.name': name,
    'byway.job.status': status,
    'byway.cost_usd': toUsd(spent),
    'byway.unknown_writes': unknownWrites,
    'byway.already_done': steps.filter((step) => step.alreadyDone).length,
    'byway.failed_steps': steps.filter((step) => step.status === 'failed').length,
    'byway.mends': mends.length,
  };
  return {
    path: [],
    name: name === undefined ? 'job' : `job ${name}`,
    isCall: false,
    start: created.at,
    attributes,
    failure,
  };
}

/** When this try at the step began, which may be with a `confirm` read before its write. */
function findStartTime({ attempts, firstAttemptSinceRetry, confirmations }: StepState): number | undefined {
  const first = attempts[firstAttemptSinceRetry];
  if (!first?.lookedBefore) return first?.startedAt;
  const reads = confirmations.flatMap((read) => (read.before && read.attempts[0]) || []);
  return (reads.findLast(({ number }) => number < first.number) ?? first).startedAt;
}

function stepSpan(state: JobState, id: string, at: number): Part | undefined {
  const step = findStep(state, id);
  if (!step) return undefined;
  const { contract, status, cost, failure } = step;
  const attributes = {
    'byway.step.id': id,
    'byway.step.status': status,
    'byway.step.effect': contract?.effect,
    'byway.step.already_done_by': step.alreadyDone?.job,
    'byway.cost_usd': toUsd(cost),
  };
  const start = findStartTime(step) ?? step.attempts[0]?.startedAt ?? step.waitingSince ?? at;
  return { path: [`step ${id}`], name: `step ${contract?.do ?? id}`, isCall: false, start, attributes, failure };
}

function attemptSpan(state: JobState, event: EventOf<'attempt.ended'>): Part | undefined {
  const number = event.attempt;
  const step = findEventStep(state, event);
  const attempt = step && findAttempt(step, number);
  if (!step || !attempt?.verdict) return undefined;
  const { route, tier, account, verdict, cost, startedAt } = attempt;
  const attributes = {
    'byway.route.id': route,
    'byway.route.tier': tier,
    'byway.account': account ?? undefined,
    'byway.attempt.method': attempt.method,
    'byway.attempt.outcome': verdict.outcome,
    'byway.attempt.confirms': !step.attempts.includes(attempt),
    'byway.attempt.before_write': step.confirmations.some((read) => read.before && read.attempts.includes(attempt)),
    'byway.cost_usd': toUsd(cost),
  };
  const { failure } = verdict;
  return {
    path: [`step ${step.id}`, `attempt ${number}`],
    name: `attempt ${route}`,
    isCall: true,
    start: startedAt,
    attributes,
    failure,
  };
}

function modelSpan(reserved: Reserved, { usage, micros }: EventOf<'charge.settled'>): Part {
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': reserved.provider,
    'gen_ai.request.model': reserved.model,
    // The conventions count cached tokens as input too.
    'gen_ai.usage.input_tokens': usage && usage.input + usage.cacheRead + usage.cacheWrite,
    'gen_ai.usage.output_tokens': usage?.output,
    'gen_ai.usage.cache_read.input_tokens': usage?.cacheRead,
    'gen_ai.usage.cache_creation.input_tokens': usage?.cacheWrite,
    'byway.cost_usd': toUsd(micros),
  };
  const parents = reserved.step === undefined ? [] : [`step ${reserved.step}`, `attempt ${reserved.attempt}`];
  return {
    path: [...parents, `charge ${reserved.charge}`],
    name: `chat ${reserved.model}`,
    isCall: true,
    start: reserved.at,
    attributes,
  };
}

/** Gives a function that is to see every event of this process, in order. */
export function createSpanMaker(): (event: JobEvent, state: JobState) => SpanRecord | undefined {
  const calls = new Map<string, Reserved>();
  const describeSpan = (event: JobEvent, state: JobState): Part | undefined => {
    if (event.type === 'job.ended') return jobSpan(state);
    if (event.type === 'step.ended') return stepSpan(state, event.step, event.at);
    if (event.type === 'attempt.ended') return attemptSpan(state, event);
    if (event.type !== 'charge.reserved' && event.type !== 'charge.settled') return undefined;
    const key = `${state.created.id} ${event.charge}`;
    if (event.type === 'charge.reserved') return void (event.model !== undefined && calls.set(key, event));
    const reserved = calls.get(key);
    calls.delete(key);
    return reserved && modelSpan(reserved, event);
  };
  return (event, state) => {
    const part = describeSpan(event, state);
    if (!part) return undefined;
    // A job that is retried ends twice, so each try is a trace of its own.
    const traceId = sha256(`${state.created.id} ${state.created.at} ${state.retries}`).slice(0, 32);
    const path = ['job', ...part.path].map((name) => sha256(`${traceId} ${name}`).slice(0, 16));
    return {
      ...part,
      traceId,
      path,
      end: event.at,
      attributes: { 'byway.job.id': state.created.id, ...part.attributes },
    };
  };
}
