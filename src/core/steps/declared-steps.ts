// The steps that a job's file lists, in their order.

import { advanceOrSearch } from '../discovery/search.js';
import { currentStep, isFrozen, type JobState } from '../ledger/state.js';
import { type RecordMove, record } from '../move.js';
import { advanceOrRecover } from '../planner/recovery.js';
import type { StepSource } from '../step-source.js';
import { undoOrEnd } from '../undo/ending.js';
import type { World } from '../world.js';
import { beginStep } from './begin-step.js';
import { judgeJob } from './judge.js';

export const declaredSteps: StepSource = {
  async next(state, world) {
    const declared = currentStep(state);
    return declared ? record(await beginStep(state, world, declared, declared.id)) : endJob(state, world);
  },

  async nextAlongside(state, world) {
    const { each, active } = state;
    const declared = currentStep(state);
    if (!declared || !each || each.begun >= each.items.length) return;
    if (!declared.wait && active.length >= declared.concurrency) return;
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

async function endJob(state: JobState, world: World): Promise<RecordMove> {
  const judged = await judgeJob(state, world, state.output);
  if ('problems' in judged) {
    const failure = { class: 'wrong_output', message: judged.problems.join('; ') } as const;
    return record(undoOrEnd(state, { status: 'failed', failure }));
  }
  const output = state.created.job.output === undefined ? undefined : judged.output;
  return record({ type: 'job.ended', status: 'succeeded', output });
}
