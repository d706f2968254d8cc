// What follows from each class of failure, and which route is tried next. For a write in doubt, see steps/writes.ts.

import type { Failure, FailureClass } from '../../language/failure.js';
import type { Attempt } from '../ledger/state.js';
import { type FailMove, fail, type Move, record, sleep } from '../move.js';
import { askForAccess, askForRoute } from '../steps/questions.js';
import { listCountedAttempts, listUsedAttempts } from './backoff.js';
import { outOfTime } from './budget.js';
import {
  countAttemptsLeft,
  LONG_WAIT_MS,
  listNeededOptions,
  listNewRejections,
  type Option,
  planAttempt,
  type RoutingContext,
  waitForRoute,
  wasMadeOn,
} from './options.js';
import { planTakeover } from './takeover.js';

/** After so many repeats on one route, another has its turn. */
const MAX_REPEATS = 2;
const FINAL: FailureClass[] = ['invalid_input', 'budget', 'state_conflict'];
const NEEDS_A_PERSON: FailureClass[] = ['authentication', 'approval'];

function describeFailure(attempt: Attempt | undefined): Failure | undefined {
  if (!attempt?.verdict?.failure) return undefined;
  const { failure } = attempt.verdict;
  return { ...failure, message: `${attempt.route}: ${failure.message}` };
}

export async function nextAttempt(context: RoutingContext): Promise<Move> {
  const takeover = await planTakeover(context);
  if (takeover) return takeover;
  const { state, world, step, contract, confirms, history } = context;
  const last = listCountedAttempts(history).at(-1);
  const failure = last?.retryAllowed ? undefined : describeFailure(last);
  // A model's price is known only once it is tried. As at the ceiling gate, a cheaper route may then serve.
  const isTooDear = failure?.class === 'budget' && last?.tier === 'model';
  if (failure && FINAL.includes(failure.class) && !isTooDear) return { kind: 'fail', failure };
  // Rule: no other route is tried to get round a refusal of access.
  if (last && failure && NEEDS_A_PERSON.includes(failure.class))
    return askForAccess(step, failure, await world.catalog.route(last.route));
  // The read that confirms a write may outlast the job's time; only long waits for it may not.
  const timeUpAt = confirms ? Math.max(state.timeUpAt, world.now + LONG_WAIT_MS) : state.timeUpAt;
  const lastError = failure ? `; the last error was ${failure.message}` : '';
  if (world.now >= timeUpAt) return outOfTime(state, lastError);

  const all = await listNeededOptions(context);
  const rejections = listNewRejections(context, all);
  if (rejections.length > 0) return record(...rejections);
  // A person's `retry` or `not-applied` is about one route, and lets no other in.
  const options = all.filter(({ route, exhausted }) => !exhausted && (!last?.retryAllowed || route.id === last.route));
  const passing = options.filter(({ objections }) => objections.length === 0);
  const approvable = options.find(
    ({ objections }) => objections.length > 0 && objections.every((one) => one.approvable),
  );

  const giveUp = (): Move =>
    approvable ? askForRoute(context, approvable, failure) : failExhausted(context, all, last);

  const isUsedUp = countAttemptsLeft(context) <= 0 && !last?.retryAllowed;
  const allowed = isUsedUp ? passing.filter((option) => isOwedAnAttempt(context, option)) : passing;
  const chosen = chooseOption(context, allowed, last);
  const untried = passing.find(({ failureCount }) => failureCount === 0);
  if (!chosen && untried) {
    const message = `all ${contract.attempts} attempts are used, and ${untried.route.id} was not tried${lastError}`;
    return fail('budget', message);
  }
  if (!chosen) return giveUp();

  const poll = scheduleNextPoll(context);
  if (typeof poll !== 'number') return poll;
  const readyAt = Math.max(chosen.readyAt, poll);
  if (readyAt >= timeUpAt) {
    // The route is broken and the job still has time, which `onFailure`, `recover` or another route can use.
    const isBroken = !chosen.isLimited && chosen.failureCount > MAX_REPEATS;
    if (isBroken || (approvable && chosen.readyAt > poll)) return giveUp();
    return outOfTime(state, ` before ${chosen.route.id} could be tried again${lastError}`);
  }
  if (readyAt <= world.now) return planAttempt(context, chosen);
  return readyAt === poll ? sleep(poll, 'its next poll') : waitForRoute(chosen, readyAt);
}

/** A route that a person has approved, or a learned read, gets one attempt even if the step has none left. */
function isOwedAnAttempt({ step, contract, history }: RoutingContext, option: Option): boolean {
  const { route, learned } = option;
  const isUsed = listUsedAttempts(history).some((attempt) => wasMadeOn(attempt, option, contract));
  const isLearnedRead = learned !== undefined && contract.effect === 'read';
  return !isUsed && (isLearnedRead || step.grants.some((grant) => grant.route === route.id));
}

/** Stays on the last route for a few repeats, unless it timed out or they would leave no attempt for an untried route. */
function chooseOption(context: RoutingContext, passing: Option[], last: Attempt | undefined): Option | undefined {
  const { state, world } = context;
  const isSoon = ({ readyAt }: Option): boolean => readyAt - world.now <= LONG_WAIT_MS;
  const current = passing.find(({ route }) => route.id === last?.route);
  if (current?.failureCount === 0) return current;
  const untried = passing.filter(({ failureCount, readyAt }) => failureCount === 0 && readyAt < state.timeUpAt);
  const other = untried.find((option) => isSoon(option) && !option.ailing) ?? untried.find(isSoon);
  const starvesAnother = untried.length > 0 && countAttemptsLeft(context) <= untried.length && !current?.isLimited;
  const mayRepeat = current && isSoon(current) && current.failureCount <= MAX_REPEATS;
  if (mayRepeat && !starvesAnother && !(other && last?.verdict?.timedOut)) return current;
  const bySoonest = (a: Option, b: Option): number => a.readyAt - b.readyAt || a.failureCount - b.failureCount;
  return other ?? (starvesAnother ? untried : passing).toSorted(bySoonest)[0];
}

/** When a step with `until` may read again. The last poll falls on `maxSeconds` itself. */
function scheduleNextPoll({ contract: { until }, history, world }: RoutingContext): number | FailMove {
  if (!until) return 0;
  const attempts = listCountedAttempts(history);
  const since = attempts.slice(attempts.findLastIndex(({ retryAllowed }) => retryAllowed) + 1);
  const [first, last] = [since[0], since.at(-1)];
  if (!first || !last) return 0;
  const end = first.startedAt + until.maxSeconds * 1000;
  if ((last.endedAt ?? world.now) >= end) {
    const message = `${until.check} did not hold within ${until.maxSeconds} s (until.maxSeconds)`;
    return fail('budget', message);
  }
  return last.verdict?.outcome === 'ok' ? Math.min(end, (last.endedAt ?? 0) + until.everySeconds * 1000) : 0;
}

function failExhausted({ contract }: RoutingContext, options: Option[], last: Attempt | undefined): FailMove {
  const rejected = options.flatMap(({ route, objections, exhausted }) => {
    const objection = objections.at(-1);
    return objection && !exhausted ? [{ ...objection, route: route.id }] : [];
  });
  const reasons = rejected.slice(0, 5).map(({ route, gate, reason }) => `${route} was rejected at ${gate}: ${reason}`);
  const error = describeFailure(last);
  let failureClass: FailureClass = 'route_unavailable';
  // A person has said that this write was not applied, so it is in doubt no more.
  if (error && error.class !== 'ambiguous_completion') failureClass = error.class;
  else if (rejected.length > 0 && rejected.every(({ gate }) => gate === 'input')) failureClass = 'invalid_input';
  else if (rejected.some(({ gate }) => gate === 'ceiling')) failureClass = 'budget';
  const details = error ? [`the last error was ${error.message}`, ...reasons] : reasons;
  if (options.length === 0) details.push(`no route that this job may use does "${contract.do}"`);
  const message = ['all routes exhausted', ...details].join('; ');
  // A refusal of access is not handed to the planner, which could get round it.
  return { ...fail(failureClass, message), exhausted: !NEEDS_A_PERSON.includes(failureClass) };
}
