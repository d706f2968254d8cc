// Gives the event that begins a declared step or one of its items.

import type { Step } from '../../language/job.js';
import { coverByApproval, findWrittenItems, openEach, type Refusal } from '../batch/open-batch.js';
import { freezeCall } from '../guard/freeze-call.js';
import type { NewEvent } from '../ledger/events.js';
import { findStep, isGone, type JobState } from '../ledger/state.js';
import { isKept } from '../mend/kept.js';
import type { World } from '../world.js';
import { freezeStep, shouldRun } from './freeze.js';
import { catchExpressionError, createScope } from './scope.js';

/** `id` is the step's own, or that of one of its items. */
export async function beginStep(state: JobState, world: World, step: Step, id: string): Promise<NewEvent> {
  const opensEach = step.each !== undefined && id === step.id;
  if (!opensEach && isKept(state, findStep(state, id))) return { type: 'step.kept', step: id };
  const begun = await catchExpressionError(async (): Promise<NewEvent | Refusal> => {
    if (opensEach) return openEach(state, world, step);
    if (isGone(state, id) || !(await shouldRun(step, createScope(state, world, id))))
      return { type: 'step.ended', step: id, status: 'skipped' };
    if (state.created.tool) return freezeCall(state, world, step, id);
    return coverByApproval(state, world, await freezeStep(state, world, step, id));
  });
  const outcome: NewEvent | Refusal =
    'value' in begun ? begun.value : { failure: { class: 'invalid_input', message: begun.problem } };
  if ('type' in outcome) return outcome;
  // The job must not go on past items that have written.
  const hasWritten = opensEach && findWrittenItems(state, step).length > 0;
  const isFatal = outcome.isFatal || step.onFailure === 'fail' || hasWritten;
  const { failure, relatedJob, faultyRows } = outcome;
  return {
    type: 'step.ended',
    step: id,
    status: 'failed',
    failure,
    fatal: isFatal || undefined,
    relatedJob,
    faultyRows,
  };
}
