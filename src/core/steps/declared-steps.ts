// The steps that a job's file lists, in their order.

import { isOutage, waitForItems } from '../batch/held-items.js';
import { advanceOrSearch } from '../discovery/search.js';
import { writeState } from '../ledger/results.js';
import { currentStep, isFrozen, type JobState } from '../ledger/state.js';
import { type RecordMove, record } from '../move.js';
import { advanceOrRecover } from '../planner/recovery.js';
import type { StepSource } from '../step-source.js';
import { undoOrEnd } from '../undo/ending.js';
import type { World } from '../world.js';
import { beginStep } from './begin-step.js';
import { judgeJob } from './judge.js';

const MOST_NAMED = 10;

export const declaredSteps: StepSource = {
  async next(state, world) {
    if (state.each) return waitForItems(state, state.each, world.now);
    const declared = currentStep(state);
    return declared ? record(await beginStep(state, world, declared, declared.id)) : endJob(state, world);
  },

  async nextAlongside(state, world) {
    const { each, active } = state;
    const declared = currentStep(state);
    if (!declared || !each || each.begun >= each.items.length) return;
    if (!declared.wait && active.length >= declared.concurrency) return;
    if (each.approval && !each.approval.isGiven) return;
    // Rule: no further item begins while many writes before it are unknown.
    if (isOutage(state, each)) return;
    return record(await beginStep(state, world, declared, `${each.id}[${each.begun}]`));
  },

  async advance(state, world, step) {
    const declared = currentStep(state);
    // A step that failed before it had a contract is begun again by `retry`.
    if (!isFrozen(step)) return declared && record(await beginStep(state, world, declared, step.id));
    const move = await (declared?.recover === 'model' ? advanceOrRecover : advanceOrSearch)(state, world, step);
    return move?.kind === 'fail' && declared?.onFailure === 'fail' ? { ...move, fatal: true } : move;
  },
};

/** Nothing is undone, since the person who skipped the write meant the others to stand. */
function failForSkippedWrites({ steps }: JobState): RecordMove {
  const unknown = steps.filter((step) => writeState(step) === 'unknown').map(({ id }) => id);
  const named = `${unknown.slice(0, MOST_NAMED).join(', ')}${unknown.length > MOST_NAMED ? ` and ${unknown.length - MOST_NAMED} more` : ''}`;
  const message = `the job went on past a write that may or may not have been applied: ${named}. A retry looks for it, and does not send it`;
  return record({ type: 'job.ended', status: 'failed', failure: { class: 'ambiguous_completion', message } });
}

async function endJob(state: JobState, world: World): Promise<RecordMove> {
  // Rule: a job that went on past an unknown write ends as failed.
  if (state.unknownWrites > 0 && state.answers.some(({ choice }) => choice === 'skip'))
    return failForSkippedWrites(state);
  const judged = await judgeJob(state, world, state.output);
  if ('problems' in judged) {
    const failure = { class: 'wrong_output', message: judged.problems.join('; ') } as const;
    return record(undoOrEnd(state, { status: 'failed', failure }));
  }
  const output = state.created.job.output === undefined ? undefined : judged.output;
  return record({ type: 'job.ended', status: 'succeeded', output });
}
