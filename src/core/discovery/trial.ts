// A trial is an ordinary attempt of a step on a route that is not its own. Each route's trials are counted apart.
import type { Mapping } from '../ledger/match.js';
import { type Attempt, type FrozenStep, type JobState, openAttempt } from '../ledger/state.js';
import type { Move } from '../move.js';
import { skipOldPolls } from '../routing/polls.js';
import { decideStep, isDone } from '../steps/decide-step.js';
import type { World } from '../world.js';

/** A route that was only guessed at gets one repeat after a transient failure. */
const TRIAL_ATTEMPTS = 2;

export const listCurrentAttempts = (step: FrozenStep): Attempt[] => step.attempts.slice(step.firstAttemptSinceRetry);

/** What the step's own routes need next, as if there had been no trial. */
export function decideWithoutTrials(state: JobState, world: World, step: FrozenStep): Promise<Move> {
  const isOwn = ({ trial }: Attempt): boolean => !trial;
  const earlier = step.attempts.slice(0, step.firstAttemptSinceRetry);
  const hasNoTrial = earlier.every(isOwn) && skipOldPolls(step).every(isOwn);
  if (hasNoTrial || openAttempt(step) || isDone(step)) return decideStep(state, world, step);
  const firstAttemptSinceRetry = earlier.filter(isOwn).length;
  return decideStep(state, world, { ...step, attempts: step.attempts.filter(isOwn), firstAttemptSinceRetry });
}

export interface Trial {
  route: string;
  mapping: Mapping;
  /** The person who approved it, and the number of the attempt whose result they were shown. */
  approval?: { by: string; attempt: number };
}

export async function decideTrial(state: JobState, world: World, step: FrozenStep, trial: Trial): Promise<Move> {
  const { route, approval } = trial;
  const attempts = listCurrentAttempts(step).filter(
    (attempt) => attempt.trial && attempt.route === route && attempt.number > (approval?.attempt ?? -1),
  );
  const contract = approval ? step.contract : { ...step.contract, attempts: TRIAL_ATTEMPTS };
  const alone = { ...step, contract, attempts, firstAttemptSinceRetry: 0, trial };
  const move = await decideStep(state, world, alone);
  return move.kind === 'attempt'
    ? { ...move, intent: { ...move.intent, trial: true }, approvedBy: approval?.by }
    : move;
}
