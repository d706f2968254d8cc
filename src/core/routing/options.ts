// The state of each of a step's candidates: whether it passes the gates, how often it failed, and when it may be tried.

import { hashOf, type JsonObject } from '../../base/json.js';
import { fillText } from '../../language/placeholders.js';
import {
  describeTarget,
  findKeyedSeconds,
  routeHash,
  tierOf,
  timeoutMs,
  traitsOf,
  valuesFor,
} from '../../language/route.js';
import type { Contract } from '../ledger/contract.js';
import type { Intent, NewEvent } from '../ledger/events.js';
import { type Attempt, type AttemptHistory, currentStep, type FrozenStep } from '../ledger/state.js';
import { type PlannedAttempt, type Sleep, sleep } from '../move.js';
import { backoffMs, findRetryTime, listCountedAttempts, listUsedAttempts, wasToldToWait } from './backoff.js';
import { type Candidate, listCandidates, listDeclaredCandidates, type RoutingSubject } from './candidates.js';
import { findHost } from './destinations.js';
import { amountToReserve, findObjections, type Objection } from './gates.js';
import { chooseMethod } from './methods.js';
import { skipOldPolls } from './polls.js';
import { mayFetchPublic } from './public-hosts.js';

/** A wait longer than this is worth a switch to another route. */
export const LONG_WAIT_MS = 5000;

/** A step's contract, or that of its `confirm`, with the attempts made for it. */
export interface RoutingContext extends RoutingSubject {
  step: FrozenStep;
  history: AttemptHistory;
}

export interface Option extends Candidate {
  objections: Objection[];
  /** How often it has failed since it last worked. */
  failureCount: number;
  /** It failed in a way that a repeat will not mend. */
  exhausted: boolean;
  /** It keeps failing in other jobs too. */
  ailing: boolean;
  readyAt: number;
  /** It is the provider that makes it wait until `readyAt`. */
  isLimited: boolean;
}

export function countAttemptsLeft({ contract, history }: RoutingContext): number {
  return contract.attempts - listUsedAttempts(history).length;
}

const isTransient = ({ verdict }: Attempt): boolean =>
  verdict?.outcome === 'failed' && verdict.failure.class === 'transient';

/** A read's own route that failed as it is written may yet work with a learned mapping. */
export function wasMadeOn(attempt: Attempt, { route, learned }: Candidate, { effect }: Contract): boolean {
  const lackedMapping = learned !== undefined && !attempt.learned && attempt.verdict?.failure?.class === 'wrong_output';
  return attempt.route === route.id && !(effect === 'read' && lackedMapping);
}

/** What the step's earlier attempts on a route mean for the next one. */
function reviewAttempts(
  { history, step, contract }: RoutingContext,
  candidate: Candidate,
): Pick<Option, 'failureCount' | 'exhausted' | 'readyAt' | 'isLimited'> {
  const onRoute = listCountedAttempts(history).filter((attempt) => wasMadeOn(attempt, candidate, contract));
  const lastReset = onRoute.findLastIndex(({ verdict, retryAllowed }) => retryAllowed || verdict?.outcome === 'ok');
  const failures = onRoute.slice(lastReset + 1);
  const last = onRoute.at(-1);
  // Rule: a route is left alone until its Retry-After has passed.
  const retryAt = last && findRetryTime(last, routeHash(candidate.route));
  const isLimited = wasToldToWait(last?.verdict);
  // The backoff grows with the failures of all routes, so that two routes outlast the same outage as one does.
  const inRow = isLimited ? failures : listUsedAttempts(history).filter(isTransient);
  const backoff = failures.length === 0 ? 0 : (inRow.at(-1)?.endedAt ?? 0) + backoffMs(step.key, inRow.length);
  return {
    failureCount: failures.length,
    exhausted: !failures.every(isTransient),
    readyAt: Math.max(retryAt ?? 0, backoff),
    isLimited,
  };
}

/** Sleeps until the route may be tried. */
export function waitForRoute({ route, isLimited }: Option, until: number): Sleep {
  return sleep(until, isLimited ? `${route.id}, which said to come back later` : `another try of ${route.id}`);
}

/** As `listOptions`, but with no look in the store for a learned route while the step's first route is about to be tried. */
export async function listNeededOptions(context: RoutingContext): Promise<Option[]> {
  const { state, world, history } = context;
  // A step that recovers may have learned that its first route now needs a mapping.
  if (history.attempts.length > 0 || currentStep(state)?.recover) return listOptions(context);
  const own = await listOptions(context, listDeclaredCandidates);
  const [first] = own;
  const isReady = first?.objections.length === 0 && !first.ailing && first.readyAt <= world.now;
  return isReady ? own : listOptions(context);
}

/** The last route other than this one that was tried. */
function findOtherRoute(history: AttemptHistory, id: string): string | undefined {
  const isOther = ({ route }: Attempt): boolean => route !== id;
  const { attempts, firstAttemptSinceRetry } = history;
  return (skipOldPolls(history).findLast(isOther) ?? attempts.slice(0, firstAttemptSinceRetry).findLast(isOther))
    ?.route;
}

export async function listOptions(context: RoutingContext, list = listCandidates): Promise<Option[]> {
  const { contract, history, world } = context;
  const firstTried = history.attempts[0]?.route;
  const options: Option[] = [];
  /** The first route that would be tried, were it not ailing or rate-limited. */
  let passedOver: string | undefined;
  for (const candidate of await list(context)) {
    const { id } = candidate.route;
    const replaces = id === firstTried ? undefined : (findOtherRoute(history, id) ?? passedOver);
    const objections = await findObjections({ ...context, candidate, replaces });
    const past = reviewAttempts(context, candidate);
    const health = objections.length === 0 ? await world.healthOf(candidate.route, contract.effect) : undefined;
    // Rule: a route is left alone until its Retry-After has passed.
    const notBefore = health?.notBefore;
    const readyAt = Math.max(past.readyAt, notBefore ?? 0);
    const isLimited = past.isLimited || readyAt > past.readyAt;
    const ailing = health?.ailing ?? false;
    if (health && (ailing || readyAt - world.now > LONG_WAIT_MS)) passedOver ??= id;
    options.push({ ...candidate, ...past, objections, ailing, readyAt, isLimited });
  }
  return options;
}

/** The rejections that the receipt does not have yet. */
export function listNewRejections({ step }: RoutingContext, options: Option[]): NewEvent[] {
  return options.flatMap(({ route, objections: [first], exhausted }) =>
    first && !exhausted && !step.rejected.some((known) => known.route === route.id && known.gate === first.gate)
      ? [{ type: 'route.rejected' as const, step: step.id, route: route.id, gate: first.gate, reason: first.reason }]
      : [],
  );
}

/** `failed` is the attempt that this one takes over from, if any. */
export async function planAttempt(
  context: RoutingContext,
  candidate: Candidate,
  failed?: Attempt,
): Promise<PlannedAttempt> {
  const { state, world, step, contract, confirms } = context;
  const { route, quote, mapped, learned } = candidate;
  const input: JsonObject = 'input' in mapped ? mapped.input : {};
  const { method, ...details } = await chooseMethod(context, route, failed);
  const isWrite = contract.effect === 'write';
  const timeout = world.now + timeoutMs(route);
  const filled = (text: string | undefined): string | undefined =>
    text && fillText(text, valuesFor(route, input, { key: step.key, secret: '{$secret}' }));
  const intent: Intent = {
    route: route.id,
    tier: tierOf(route),
    account: route.account ?? null,
    effect: route.effect,
    reviewed: route.reviewed,
    risk: route.risk,
    quote,
    reserved: amountToReserve(state, step, candidate),
    // Cutting a write short, or the read that confirms it, would leave unknown what a little more time would show.
    deadline: isWrite || confirms ? timeout : Math.min(timeout, state.timeUpAt),
    uptime: isWrite || confirms ? world.uptime : undefined,
    instruction: filled(traitsOf(route).sandbox?.instruction),
    method,
    learned,
    routeHash: method && routeHash(route),
    question: filled(traitsOf(route).question),
  };
  if (isWrite) {
    intent.request = {
      target: describeTarget(route, input),
      host: findHost(route),
      input,
      hash: hashOf([routeHash(route), input]),
    };
    intent.keyedSeconds = await findKeyedSeconds(route, input);
  }
  const endsBy = isWrite ? intent.deadline : Math.max(intent.deadline, state.timeUpAt);
  const planned = { step: step.id, route, contract, input, intent, confirms, endsBy, learned, ...details };
  return { kind: 'attempt', ...planned, mayFetchPublic: await mayFetchPublic(context, route) };
}
