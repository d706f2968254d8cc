// How many writes a model may make without a person.

import type { Allow } from '../../language/job.js';
import { phraseKey } from '../../language/phrase.js';
import { writeState } from '../ledger/results.js';
import type { JobState } from '../ledger/state.js';

/** Whether `allow.writes` lets a model make one more such write without a person, after `made` of them. */
export function isAllowed(writes: Allow['writes'], phrase: string, made: number): boolean {
  return made < (Object.entries(writes).find(([name]) => phraseKey(name) === phraseKey(phrase))?.[1] ?? 0);
}

/** Whether a model has used up, in this job, the writes of this kind that it may make without a person. */
export function isPastAllowance(state: JobState, phrase: string, id?: string): boolean {
  const { writes } = state.created.job.allow;
  if (!isAllowed(writes, phrase, 0)) return true;
  const earlier = (state.undoneSteps ?? []).map(({ step }) => step).filter((step) => writeState(step) !== undefined);
  const made = [...earlier, ...state.steps.filter((step) => step.id !== id)].filter(
    (step) =>
      step.contract?.effect === 'write' &&
      (step.status === 'running' || writeState(step) !== undefined) &&
      phraseKey(step.contract.do) === phraseKey(phrase),
  );
  return !isAllowed(writes, phrase, made.length);
}
